import { once } from 'node:events';
import { connect, isIP, type Socket } from 'node:net';
import { addAbortSignal } from 'node:stream';
import { connect as connectSecurely, rootCertificates } from 'node:tls';
import { required, type Settings } from '@hilum/runtime';
import { Rejected, type Sender } from '../sender.ts';
import { mappingOf } from './mapping.ts';
import { controlIdOf, oruOf } from './oru.ts';

const START_BLOCK = '\x0b';
const END_BLOCK = '\x1c';
const MAX_REPLY_BYTES = 2 ** 16;

/** True for an acceptance of this message, false for a reply about another. Its free text may name the patient. */
function accepts(reply: string, controlId: string): boolean {
  const separator = /MSH(.)/.exec(reply)?.[1] ?? '|';
  const segments = reply.split(/[\r\n]+/).map((segment) => segment.split(separator).map((field) => field.trim()));
  const [, code = '', about = ''] = segments.find(([name]) => name === 'MSA') ?? [];
  if (!/^[AC][AER]$/.test(code)) throw new Error('The RIS did not answer with an HL7 acknowledgement.');
  if (code.endsWith('A')) return about === controlId;
  // A receiver that could not parse the message cannot echo its ID.
  if (about !== '' && about !== controlId) return false;
  const condition = /^\d{1,3}\b/.exec(segments.find(([name]) => name === 'ERR')?.[3] ?? '')?.[0];
  throw new Rejected(
    `The RIS refused the message with ${code}${condition ? `, error ${condition} of table 0357` : ''}.`,
  );
}

async function exchange(socket: Socket, message: Buffer, controlId: string): Promise<void> {
  socket.write(Buffer.concat([Buffer.from(START_BLOCK), message, Buffer.from(`${END_BLOCK}\r`)]));
  let unfinished = '';
  for await (const chunk of socket.setEncoding('latin1') as AsyncIterable<string>) {
    const frames = (unfinished + chunk).split(END_BLOCK);
    unfinished = frames.pop()!;
    if (frames.some((frame) => accepts(frame, controlId))) return;
    if (socket.bytesRead > MAX_REPLY_BYTES) break;
  }
  throw new Error('The RIS ended its reply without acknowledging this message.');
}

/** One message to a connection, and one connection at a time, which is all that many listeners take. */
export function hl7Sender(settings: Settings): Sender {
  const url = new URL(required(settings, 'hl7Url'));
  const mapping = mappingOf(settings.hl7Mapping);
  const host = url.hostname.replace(/[[\]]/g, '');
  const address = { host, port: Number(url.port) };
  const secure = url.protocol === 'mllps:';
  const tls = { ca: settings.ca && [...rootCertificates, settings.ca], servername: isIP(host) ? undefined : host };

  const connected = async (work?: (socket: Socket) => Promise<void>): Promise<void> => {
    const signal = AbortSignal.timeout(settings.deliveryTimeout);
    const socket = addAbortSignal(signal, secure ? connectSecurely({ ...address, ...tls }) : connect(address));
    try {
      await once(socket, secure ? 'secureConnect' : 'connect');
      await work?.(socket);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === undefined) throw error;
      const what = signal.aborted ? 'did not acknowledge in time' : `could not be reached, or broke off (${code})`;
      throw new Error(`The RIS ${what}. Check HILUM_HL7_URL${secure ? ' and HILUM_CA' : ''}.`, { cause: error });
    } finally {
      socket.destroy();
    }
  };

  return {
    name: 'hl7',
    atOnce: 1,
    async send(event) {
      const message = oruOf(event, mapping);
      await connected((socket) => exchange(socket, message, controlIdOf(event)));
    },
    check: () => connected().then(() => 'Connected. No message was sent.'),
    close: () => Promise.resolve(),
  };
}
