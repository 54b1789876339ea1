import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { loadSettings } from '@hilum/runtime';
import { Fhir } from 'fhir';
import { Webhook } from 'standardwebhooks';
import { EVERY_KIND, triagedEvent } from '../../../../test/support/triaged-event.ts';
import { patientSearch, reportTransaction } from './fhir-report.ts';
import { Rejected, sendersOf } from './index.ts';

const event = triagedEvent();
const closers = [];
afterEach(() => Promise.all(closers.splice(0).map((close) => close())));

/** `answer` gives a status and a body, or nothing to stall. */
async function receiver(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, body: await text(request) });
    const [status, body = '', headers] = answer(requests.at(-1)) ?? [];
    if (status) response.writeHead(status, headers).end(typeof body === 'string' ? body : JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  closers.push(() => server.close().closeAllConnections());
  return { requests, url: `http://127.0.0.1:${server.address().port}` };
}

function senderOf(env) {
  const [sender] = sendersOf(loadSettings({ env }));
  closers.push(sender.close);
  return sender;
}

describe('the webhook', () => {
  const plain = 'a-secret-made-for-this-test';
  const encoded = `whsec_${Buffer.from(plain).toString('base64')}`;
  const sendTo = (url, more = {}) =>
    senderOf({ HILUM_WEBHOOK_URL: url, HILUM_WEBHOOK_SECRET: plain, ...more }).send(event);

  test.each([plain, encoded])("passes the specification's own verifier, with the secret %s", async (secret) => {
    const { url, requests } = await receiver(() => [204]);
    await sendTo(`${url}/hook?site=1`, { HILUM_WEBHOOK_SECRET: secret });
    const [{ body, headers, url: path }] = requests;
    expect(new Webhook(encoded).verify(body, headers)).toEqual(event);
    expect(() => new Webhook(encoded).verify(body.replace('critical', 'routine'), headers)).toThrow();
    expect([path, headers['webhook-id']]).toEqual(['/hook?site=1', event.id]);
  });

  test.each([
    [[422, 'Müller is unknown'], true, /^The webhook refused the message with HTTP 422\.$/],
    [[503], false, /HTTP 503/],
    [[401], false, /HTTP 401/],
    [[302, '', { location: '/sign-in' }], false, /redirected/],
    [undefined, false, /did not answer in time/],
  ])('%j is no delivery', async (answer, rejected, message) => {
    const { url, requests } = await receiver(() => answer);
    const error = await sendTo(url, answer ? {} : { HILUM_DELIVERY_TIMEOUT: '1s' }).catch((thrown) => thrown);
    expect([error instanceof Rejected, error.message]).toEqual([rejected, expect.stringMatching(message)]);
    expect(requests).toHaveLength(1);
  });
});

describe('FHIR', () => {
  const answered = (status) => [
    200,
    { resourceType: 'Bundle', type: 'transaction-response', entry: [{ response: { status } }] },
  ];
  const bundleOf = (given, systems = {}) => JSON.parse(JSON.stringify(reportTransaction(given, systems)));
  const bare = triagedEvent({ patient: {}, accessionNumber: undefined, studyDate: '00000000' });

  test.each(Object.entries({ ...EVERY_KIND, bare }))('a %s study is valid R4, as FHIR.js judges it', (_, given) => {
    const { resource } = bundleOf(given).entry[0];
    const faults = [bundleOf(given), resource, ...resource.contained].flatMap((each) =>
      new Fhir()
        .validate(each, { errorOnUnexpected: true })
        .messages.filter(({ severity }) => /error|fatal/.test(severity)),
    );
    expect(faults).toEqual([]);
    expect(JSON.stringify(resource)).not.toMatch(/""|\[\]|\{\}|null/);
  });

  test('says who, what and how sure', () => {
    const { resource } = bundleOf(event, { fhirPatientSystem: 'urn:west:mrn' }).entry[0];
    expect(resource).toMatchObject({
      status: 'preliminary',
      subject: { identifier: { system: 'urn:west:mrn', value: 'P-17' } },
      basedOn: [{ identifier: { value: 'A100' } }],
      imagingStudy: [{ identifier: { system: 'urn:dicom:uid', value: 'urn:oid:1.2.3.4' } }],
      effectiveDateTime: '2026-03-02',
      result: resource.contained.map(({ id }) => ({ reference: `#${id}` })),
    });
    expect(resource.contained[1]).toMatchObject({
      code: { coding: [{ system: 'http://snomed.info/sct', code: '36118008' }] },
      component: [{ valueQuantity: { value: 81.2, code: '%' } }],
    });
  });

  test("a revision updates the study's one report", () => {
    const target = (changes) => bundleOf(triagedEvent(changes)).entry[0].request;
    expect(target({ revision: 2, id: crypto.randomUUID(), findings: [] })).toEqual(target({}));
    expect(target({ studyUid: '1.2.3.5' })).not.toEqual(target({}));
  });

  test('names its patient by ID and birth date, or not at all', () => {
    const searchOf = (patient, fhirPatientSystem) => patientSearch(triagedEvent({ patient }), { fhirPatientSystem });
    const birthDate = '19580214';
    const { searchParams } = new URL(searchOf({ id: 'A,B|&+', birthDate }, 'urn:west'), 'http://fhir.example');
    expect(Object.fromEntries(searchParams)).toEqual({ identifier: 'urn:west|A\\,B\\|&+', birthdate: '1958-02-14' });
    const vague = [searchOf({ id: 'A' }, 'urn:west'), searchOf({ birthDate }, 'urn:west'), searchOf(event.patient)];
    expect(vague).toEqual([undefined, undefined, undefined]);
  });

  test.each([
    [answered('200 OK'), [true]],
    [[404], [true, false]],
    [[412], [true, false]],
  ])('a link to the patient that meets %j is sent as %j', async (answer, expected) => {
    const isLinked = ({ body }) => body.includes('Patient?identifier=');
    const { url, requests } = await receiver((request) => (isLinked(request) ? answer : answered('201 Created')));
    await senderOf({ HILUM_FHIR_URL: url, HILUM_FHIR_PATIENT_SYSTEM: 'urn:west' }).send(event);
    expect(requests.map(isLinked)).toEqual(expected);
  });

  test('starts no call once the deadline has passed', async () => {
    const { url, requests } = await receiver(() => {
      const clock = jest.spyOn(Date, 'now').mockReturnValue(Date.now() + 16_000);
      closers.push(() => clock.mockRestore());
      return [404];
    });
    const sender = senderOf({ HILUM_FHIR_URL: url, HILUM_FHIR_PATIENT_SYSTEM: 'urn:west' });
    await expect(sender.send(event)).rejects.toThrow(/took too long/);
    expect(requests).toHaveLength(1);
  });

  test('renews a token that the server no longer takes', async () => {
    let tokens = 0;
    const { url, requests } = await receiver(({ url: path, headers }) => {
      if (path === '/token') return [200, { access_token: `t${++tokens}`, expires_in: 300 }];
      return headers.authorization === 'Bearer t2' ? answered('201 Created') : [401];
    });
    const client = { HILUM_FHIR_TOKEN_URL: `${url}/token`, HILUM_FHIR_CLIENT_ID: 'a', HILUM_FHIR_CLIENT_SECRET: 'b' };
    await senderOf({ HILUM_FHIR_URL: `${url}/fhir/`, ...client }).send(event);
    expect(requests.map((request) => request.url)).toEqual(['/token', '/fhir', '/token', '/fhir']);
    expect(JSON.parse(requests[3].body)).toEqual(bundleOf(event));
  });

  test.each([
    [[200, '<html>Sign in</html>'], /did not answer with a FHIR Bundle/],
    [answered('412 Precondition Failed'), /refused the message with HTTP 412/],
    [[404], /Check its URL/],
  ])('%j is no delivery', async (answer, message) => {
    const { url } = await receiver(() => answer);
    await expect(senderOf({ HILUM_FHIR_URL: url }).send(event)).rejects.toThrow(message);
  });
});
