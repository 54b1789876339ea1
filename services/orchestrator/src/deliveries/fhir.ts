import { credentialsFor, jsonOf } from '@hilum/dicom';
import { authOf, required, type Settings } from '@hilum/runtime';
import * as z from 'zod';
import { reportTransaction } from './fhir-report.ts';
import { connectionOf, expectSuccess } from './http.ts';
import type { Sender } from './sender.ts';

const server = 'The FHIR server';
const FHIR_JSON = 'application/fhir+json';
const NOT_FHIR = `${server} did not answer with a FHIR Bundle. Check HILUM_FHIR_URL.`;

const bundleSchema = z.object({ resourceType: z.literal('Bundle') });
const responseSchema = bundleSchema.extend({
  entry: z.tuple([z.object({ response: z.object({ status: z.string() }) })]),
});

export function fhirSender(settings: Settings): Sender {
  const base = required(settings, 'fhirUrl').replace(/\/+$/, '');
  const connection = connectionOf(settings);
  const credentials = credentialsFor(authOf(settings, 'fhir'), connection);

  const call = async (path: string, body?: string, mayRenew = true): Promise<unknown> => {
    const authorization = await credentials.header();
    const headers = { accept: FHIR_JSON, ...(body && { 'content-type': `${FHIR_JSON}; charset=utf-8` }) };
    const reply = await connection.send({ server, url: new URL(base + path), headers, authorization, body });
    if (reply.status === 401 && mayRenew && credentials.renew(authorization)) return call(path, body, false);
    expectSuccess(server, reply);
    return jsonOf(reply);
  };

  return {
    name: 'fhir',
    async send(event) {
      const { data } = responseSchema.safeParse(await call('', JSON.stringify(reportTransaction(event, settings))));
      if (!data) throw new Error(NOT_FHIR);
      expectSuccess(server, { status: parseInt(data.entry[0].response.status, 10) });
    },
    async check() {
      // Unlike /metadata, a search needs the login. This one finds nothing.
      if (!bundleSchema.safeParse(await call('/DiagnosticReport?identifier=hilum-doctor')).success)
        throw new Error(NOT_FHIR);
      return 'Searched for reports. No result was sent.';
    },
    close: () => connection.close(),
  };
}
