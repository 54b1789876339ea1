declare module 'kafkajs/src/network/requestQueue/index.js' {
  export default class RequestQueue {
    pending: unknown[];
    scheduleCheckPendingRequests: (this: RequestQueue) => void;
  }
}

declare module 'kafkajs-snappy' {
  export default function snappy(): { decompress: (bytes: Buffer) => Promise<Buffer> };
}

declare module 'lz4js' {
  export function decompress(frame: Uint8Array): Uint8Array;
}
