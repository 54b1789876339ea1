import { credentialsFor, jsonOf, type Reply } from '@hilum/dicom';
import { authOf, required, type Settings } from '@hilum/runtime';
import * as z from 'zod';
import { patientSearch, reportTransaction } from './fhir-report.ts';
import { connectionOf, expectSuccess } from './http.ts';
import type { Sender } from './sender.ts';

const server = 'The FHIR server';
const FHIR_JSON = 'application/fhir+json';
const NOT_FHIR = `${server} did not answer with a FHIR Bundle. Check HILUM_FHIR_URL.`;
/** What servers answer when a conditional reference finds no patient or several, or they will not search. */
const UNRESOLVED = [400, 403, 404, 412, 422, 500, 501];

const bundleSchema = z.object({ resourceType: z.literal('Bundle') });
const responseSchema = bundleSchema.extend({
  entry: z.tuple([z.object({ response: z.object({ status: z.string() }) })]),
});

function bodyOf<T>(reply: Reply, schema: z.ZodType<T>): T {
  expectSuccess(server, reply);
  const { data } = schema.safeParse(jsonOf(reply));
  if (!data) throw new Error(NOT_FHIR);
  return data;
}

export function fhirSender(settings: Settings): Sender {
  const base = required(settings, 'fhirUrl').replace(/\/+$/, '');
  const connection = connectionOf(settings);
  const credentials = credentialsFor(authOf(settings, 'fhir'), connection);

  const call = async (began: number, path: string, body?: string, mayRenew = true): Promise<Reply> => {
    const authorization = await credentials.header();
    // Any later, and it could outlast the outbox's claim, and overwrite a revision that another orchestrator has sent.
    if (Date.now() - began > settings.deliveryTimeout) throw new Error(`${server} or its login took too long.`);
    const headers = { accept: FHIR_JSON, ...(body && { 'content-type': `${FHIR_JSON}; charset=utf-8` }) };
    const reply = await connection.send({ server, url: new URL(base + path), headers, authorization, body });
    return reply.status === 401 && mayRenew && credentials.renew(authorization)
      ? call(began, path, body, false)
      : reply;
  };

  return {
    name: 'fhir',
    async send(event) {
      const began = Date.now();
      const post = (patient?: string): Promise<Reply> =>
        call(began, '', JSON.stringify(reportTransaction(event, settings, patient)));
      const patient = patientSearch(event, settings);
      let reply = await post(patient);
      if (patient && UNRESOLVED.includes(reply.status)) reply = await post();
      expectSuccess(server, { status: parseInt(bodyOf(reply, responseSchema).entry[0].response.status, 10) });
    },
    async check() {
      // Unlike /metadata, a search needs the login. This one finds nothing.
      bodyOf(await call(Date.now(), '/DiagnosticReport?identifier=hilum-doctor'), bundleSchema);
      return 'Searched for reports. No result was sent.';
    },
    close: () => connection.close(),
  };
}
