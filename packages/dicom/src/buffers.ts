import { MessageChannel } from 'node:worker_threads';

/** The memory of those views that span all of it. Any other may share its memory with something still in use. */
export function ownedMemory(views: readonly (Uint8Array | undefined)[]): ArrayBuffer[] {
  return views.flatMap((view) =>
    view?.byteLength && view.byteLength === view.buffer.byteLength ? [view.buffer as ArrayBuffer] : [],
  );
}

const { port1: nowhere } = new MessageChannel();
nowhere.close();

/**
 * Frees the memory that these views own, which leaves them empty. V8 would otherwise collect the whole heap for every
 * 64 MB of such garbage, or every few images. Node 20 has no `ArrayBuffer.transfer`, but a closed port drops what it is sent.
 */
export function release(views: readonly Uint8Array[]): void {
  nowhere.postMessage(null, ownedMemory(views));
}
