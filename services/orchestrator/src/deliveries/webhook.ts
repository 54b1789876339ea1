import { createHmac } from 'node:crypto';
import { UsageError } from '@hilum/core';
import { required, type Settings } from '@hilum/runtime';
import { connectionOf, expectSuccess } from './http.ts';
import type { Sender } from './sender.ts';

const server = 'The webhook';
const ENCODED = 'whsec_';

function keyOf(secret: string): Buffer {
  if (!secret.startsWith(ENCODED)) return Buffer.from(secret);
  const encoded = secret.slice(ENCODED.length);
  if (!/^[A-Za-z\d+/]+=*$/.test(encoded)) throw new UsageError(`HILUM_WEBHOOK_SECRET must be base64 after ${ENCODED}.`);
  return Buffer.from(encoded, 'base64');
}

/** Posts the triaged event, signed as the Standard Webhooks specification says. */
export function webhookSender(settings: Settings): Sender {
  const url = new URL(required(settings, 'webhookUrl'));
  const key = keyOf(required(settings, 'webhookSecret'));
  const connection = connectionOf(settings);
  return {
    name: 'webhook',
    async send(event) {
      const body = JSON.stringify(event);
      const timestamp = String(Math.floor(Date.now() / 1000));
      const signature = createHmac('sha256', key).update(`${event.id}.${timestamp}.${body}`).digest('base64');
      const headers = {
        'content-type': 'application/json',
        'webhook-id': event.id,
        'webhook-timestamp': timestamp,
        'webhook-signature': `v1,${signature}`,
      };
      expectSuccess(server, await connection.send({ server, url, headers, body }));
    },
    async check() {
      const { status } = await connection.send({ server, url, headers: {} });
      return `Reached; a GET gave HTTP ${status}. No event was sent.`;
    },
    close: () => connection.close(),
  };
}
