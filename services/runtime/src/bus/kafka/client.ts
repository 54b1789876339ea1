import { randomInt } from 'node:crypto';
import { rootCertificates } from 'node:tls';
import { messageOf, UsageError } from '@hilum/core';
import { decompress as unzstd } from 'fzstd';
import kafkajs, { type Kafka } from 'kafkajs';
import snappy from 'kafkajs-snappy';
import RequestQueue from 'kafkajs/src/network/requestQueue/index.js';
import { decompress as unlz4 } from 'lz4js';
import { required } from '../../settings/load-settings.ts';
import type { Settings } from '../../settings/schema.ts';

const { CompressionCodecs, CompressionTypes, logLevel } = kafkajs;

// kafkajs has gzip alone. Hilum sends uncompressed, but a sender or the broker may choose any codec.
const reading = (decompress: (bytes: Buffer) => Uint8Array) => () => ({
  decompress: (bytes: Buffer) => Promise.resolve(Buffer.from(decompress(bytes))),
});
CompressionCodecs[CompressionTypes.Snappy] = snappy;
CompressionCodecs[CompressionTypes.LZ4] = reading(unlz4);
CompressionCodecs[CompressionTypes.ZSTD] = reading(unzstd);

// With nothing pending, kafkajs 2.2.4 re-arms this timer with a negative delay: each connection would wake the process
// every millisecond, and Node 24 would warn of it.
const schedule = RequestQueue.prototype.scheduleCheckPendingRequests;
RequestQueue.prototype.scheduleCheckPendingRequests = function () {
  if (this.pending.length > 0) schedule.call(this);
};

/** kafkajs does not look for a new leader when the old one merely stops answering. */
export const METADATA_MAX_AGE_MS = 10_000;

/** For one connection. Each starts at another broker, as kafkajs never moves on from one that accepts and then hangs up. */
export function kafkaClient(settings: Settings): Kafka {
  const { ca, kafkaCertificate: cert, kafkaKey: key, kafkaUsername: username, kafkaPassword: password = '' } = settings;
  const tls = settings.kafkaTls ?? (username ?? cert) !== undefined;
  const brokers = required(settings, 'kafkaBrokers');
  const first = randomInt(brokers.length);
  return new kafkajs.Kafka({
    clientId: 'hilum',
    brokers: [...brokers.slice(first), ...brokers.slice(0, first)],
    ssl: tls && { ca: ca ? [...rootCertificates, ca] : undefined, cert, key },
    sasl: username ? { mechanism: settings.kafkaMechanism as 'plain', username, password } : undefined,
    connectionTimeout: 5000,
    requestTimeout: 15_000,
    // Its retries nest, and so multiply. Callers retry too, and on a fresh connection.
    retry: { retries: 2, initialRetryTime: 100 },
    logLevel: logLevel.NOTHING,
  });
}

function causesOf(error: unknown): Error[] {
  if (!(error instanceof Error)) return [];
  const { errors = [] } = error as { errors?: unknown[] };
  return [error, ...[error.cause, ...errors].flatMap(causesOf)];
}

/** Its retries wrap the first error in others. */
export function causeOf(error: unknown): string {
  return messageOf(causesOf(error).at(-1) ?? error);
}

export function isUnreachable(error: unknown): boolean {
  return causesOf(error).some(({ name }) => /^KafkaJS(Connection|NoBroker|RequestTimeout|LockTimeout)/.test(name));
}

/** Also where brokers answer, but too few are left to lead a partition or a group. No restart of ours would help. */
export function isClusterFault(error: unknown): boolean {
  const passing = (cause: Error & { retriable?: boolean }): boolean =>
    cause.name.endsWith('NotFound') || (cause.name === 'KafkaJSProtocolError' && cause.retriable === true);
  return isUnreachable(error) || causesOf(error).some(passing);
}

/** A `UsageError` where waiting cannot help. */
export function explained(error: unknown): Error {
  if (error instanceof UsageError) return error;
  const text = causesOf(error)
    .map(({ name, message }) => `${name} ${message}`)
    .join(' ');
  if (/SASL/i.test(text)) {
    return new UsageError('Kafka refused the login. Check HILUM_KAFKA_USERNAME, _PASSWORD and _MECHANISM.');
  }
  if (/certificate|altnames|PEM|DECODER/i.test(text)) {
    return new UsageError(`TLS to Kafka failed (${causeOf(error)}). Check HILUM_CA, HILUM_KAFKA_CERTIFICATE and _KEY.`);
  }
  // kafkajs hides the broker's reason.
  if (text.includes('GroupCoordinatorNotFound')) {
    return new Error('Kafka names no coordinator. Too few brokers are up, or the account may not read the group.');
  }
  if (!isUnreachable(error)) return new Error(`Kafka failed: ${causeOf(error)}`);
  return new Error(`Kafka cannot be reached (${causeOf(error)}). Check HILUM_KAFKA_BROKERS and HILUM_KAFKA_TLS.`, {
    cause: error,
  });
}
