import { randomUUID } from 'node:crypto';
import { MIMEType } from 'node:util';

/** Undefined for a header that is missing or is no media type. */
export function mediaTypeOf(header = ''): MIMEType | undefined {
  try {
    return new MIMEType(header);
  } catch {
    return undefined;
  }
}

/** The contents of a multipart body's parts, each as soon as it is whole. Throws where the body is cut or malformed. */
export async function* multipartContents(
  chunks: Iterable<Uint8Array> | AsyncIterable<Uint8Array>,
  boundary: string,
  maxPartBytes: number,
): AsyncGenerator<Uint8Array> {
  const { MultipartParser } = await import('@remix-run/multipart-parser');
  const parser = new MultipartParser(boundary, {
    maxFileSize: maxPartBytes,
    maxParts: 100_000,
    maxTotalSize: Infinity,
  });
  for await (const chunk of chunks) for (const part of parser.write(chunk)) yield part.bytes;
  parser.finish();
}

/** Frames the parts of a multipart/related body (RFC 2387). */
export class MultipartWriter {
  readonly #boundary = randomUUID();

  /** `type` is quoted, because strict servers refuse it otherwise. */
  contentType(type: string): string {
    return `multipart/related; type="${type}"; boundary=${this.#boundary}`;
  }

  part(type: string, content: Uint8Array): Uint8Array[] {
    return [Buffer.from(`--${this.#boundary}\r\nContent-Type: ${type}\r\n\r\n`), content, Buffer.from('\r\n')];
  }

  end(): Uint8Array {
    return Buffer.from(`--${this.#boundary}--`);
  }
}
