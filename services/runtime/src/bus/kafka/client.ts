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

export function kafkaClient(settings: Settings): Kafka {
  const { ca, kafkaCertificate: cert, kafkaKey: key, kafkaUsername: username, kafkaPassword: password = '' } = settings;
  const tls = settings.kafkaTls ?? (username ?? cert) !== undefined;
  return new kafkajs.Kafka({
    clientId: 'hilum',
    brokers: required(settings, 'kafkaBrokers'),
    ssl: tls && { ca: ca ? [...rootCertificates, ca] : undefined, cert, key },
    sasl: username ? { mechanism: settings.kafkaMechanism as 'plain', username, password } : undefined,
    connectionTimeout: 5000,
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

/** A `UsageError` where waiting cannot help. */
export function explained(error: unknown): Error {
  const text = causesOf(error)
    .map(({ name, message }) => `${name} ${message}`)
    .join(' ');
  if (/SASL/i.test(text)) {
    return new UsageError('Kafka refused the login. Check HILUM_KAFKA_USERNAME, _PASSWORD and _MECHANISM.');
  }
  if (/certificate|altnames|PEM|DECODER/i.test(text)) {
    return new UsageError(`TLS to Kafka failed (${causeOf(error)}). Check HILUM_CA, HILUM_KAFKA_CERTIFICATE and _KEY.`);
  }
  if (!isUnreachable(error)) return new Error(`Kafka failed: ${causeOf(error)}`);
  return new Error(`Kafka cannot be reached (${causeOf(error)}). Check HILUM_KAFKA_BROKERS and HILUM_KAFKA_TLS.`, {
    cause: error,
  });
}
