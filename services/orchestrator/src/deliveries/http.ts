import { Connection, statusError, type Reply } from '@hilum/dicom';
import type { Settings } from '@hilum/runtime';
import { Rejected } from './sender.ts';

const ABOUT_THE_MESSAGE = [400, 409, 412, 413, 422];

export function connectionOf({ ca, deliveryTimeout }: Settings): Connection {
  return new Connection({ ca, timeoutMs: deliveryTimeout, stallMs: deliveryTimeout, maxBytes: 2 ** 24 });
}

/** The error quotes nothing from the reply, which may repeat a patient's details. */
export function expectSuccess(server: string, { status }: Pick<Reply, 'status'>): void {
  if (status >= 200 && status < 300) return;
  if (ABOUT_THE_MESSAGE.includes(status)) throw new Rejected(`${server} refused the message with HTTP ${status}.`);
  throw status === 404 ? new Error(`${server} answered with HTTP 404. Check its URL.`) : statusError(server, status);
}
