import { mediaTypeOf, type InstanceRef } from '@hilum/dicom';
import type { IncomingMessage } from 'node:http';
import type { MIMEType } from 'node:util';
import type { Archive } from './archive.ts';

export const DICOM = 'application/dicom';
export const DICOM_JSON = 'application/dicom+json';

export interface Exchange {
  archive: Archive;
  request: IncomingMessage;
  /** Of the service, as the client sees it. */
  baseUrl: string;
  /** The UIDs in the path. */
  scope: Partial<InstanceRef>;
  query: URLSearchParams;
}

export interface Answer {
  status?: number;
  headers: Record<string, string>;
  body: string | AsyncIterable<string | Uint8Array>;
}

/** Its message is sent to the client, so it repeats nothing of the request. */
export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function acceptedTypes({ request }: Exchange): MIMEType[] {
  const ranges = (request.headers.accept || '*/*').split(',');
  return ranges.flatMap((range) => mediaTypeOf(range) ?? []).filter(({ params }) => params.get('q') !== '0');
}

export function expectJsonAccepted(exchange: Exchange): void {
  if (!acceptedTypes(exchange).some(({ subtype }) => ['*', 'json', 'dicom+json'].includes(subtype))) {
    throw new HttpError(406, `This archive answers in ${DICOM_JSON}.`);
  }
}

/** Stored UIDs are digits and dots, so they need no escaping. */
export function urlOf({ baseUrl }: Exchange, { studyUid, seriesUid, sopInstanceUid }: Partial<InstanceRef>): string {
  const steps = Object.entries({ studies: studyUid, series: seriesUid, instances: sopInstanceUid });
  return [baseUrl, ...steps.flatMap(([level, uid]) => (uid === undefined ? [] : [level, uid]))].join('/');
}

export async function* jsonArray(items: AsyncIterable<object>): AsyncGenerator<string> {
  let text = '[';
  let separator = '';
  for await (const item of items) {
    text += separator + JSON.stringify(item);
    separator = ',';
    if (text.length < 2 ** 16) continue;
    yield text;
    text = '';
  }
  yield `${text}]`;
}
