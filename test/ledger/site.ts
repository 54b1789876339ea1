import { decilesOf, imageRequestedSchema, studySchema, worklistSearchSchema } from '@hilum/core';
import { createRuntime, loadSettings, MemoryBus } from '@hilum/runtime';
import { Context } from '../../services/orchestrator/src/context.ts';
import { announce, startFlow } from '../../services/orchestrator/src/flow/flow.ts';
import { changeStudy } from '../../services/orchestrator/src/flow/study-change.ts';
import { studyDetail } from '../../services/orchestrator/src/studies/study-detail.ts';
import { worklistPage } from '../../services/orchestrator/src/worklist/queries.ts';
import { exampleAnalysis } from '../support/example-analysis.ts';
import { until } from '../support/waiting.ts';

const TAGS = {
  series: '0020000E',
  uid: '00080018',
  modality: '00080060',
  maker: '00080070',
  view: '00185101',
  name: '00100010',
  id: '00100020',
  accession: '00080050',
  date: '00080020',
};
const EDGES = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];
const MANIFEST = { findings: [{ name: 'Effusion', reference: { probability: EDGES, entropy: EDGES } }] };

export function analysed(probabilities = {}) {
  const analysis = exampleAnalysis(probabilities);
  const report = { seriesUid: '2.25.8', sopInstanceUid: '2.25.9' };
  return { status: 'analysed', analysis, report, deciles: decilesOf(analysis, MANIFEST) };
}

export function failed(code, transient = false) {
  return { status: 'failed', reason: { code, message: `It failed: ${code}.` }, transient };
}

export const READER = { id: 'one', name: 'Reader one', roles: ['reader'] };
export const CRITICAL = analysed({ Pneumothorax: 0.9 });
export const URGENT = analysed({ Effusion: 0.8 });
export const ROUTINE = analysed();
export const DAY = 86_400_000;

/** Orchestrators on a real ledger, between an archive, a worker and a RIS that do as the test says. */
export class Site {
  runtimes = [];
  contexts = [];
  instances = new Map();
  requests = [];
  delivered = [];
  archiveDown = false;
  risDown = false;
  /** The error with which the RIS answers an event, if any. */
  risFault = () => undefined;
  channels = ['hl7'];
  /** By image: an outcome, or a function of the request. No outcome is no reply. */
  outcomes = new Map();

  constructor(openLedger, env) {
    this.openLedger = openLedger;
    this.env = { HILUM_LOG_LEVEL: 'silent', ...env };
  }

  get context() {
    return this.contexts[0];
  }

  async start(orchestrators = 1, volatile = false) {
    const newRuntime = () => createRuntime('test', loadSettings({ env: this.env }));
    this.bus = new MemoryBus(newRuntime());
    await this.bus.subscribe({
      group: 'workers',
      topics: ['image-requested', 'image-backfill'],
      schema: imageRequestedSchema,
      concurrency: 8,
      handle: async (request, topic) => {
        this.requests.push({ ...request, topic });
        const planned = this.outcomes.get(request.image.sopInstanceUid);
        const outcome = typeof planned === 'function' ? planned(request) : planned;
        if (outcome) await this.reply(request, outcome);
      },
    });
    const archive = {
      studyInstances: async (studyUid) => {
        if (this.archiveDown) throw new Error('The archive is down.');
        return [...(this.instances.get(studyUid) ?? [])];
      },
    };
    const send = async (event) => {
      if (this.risDown) throw new Error('The RIS is down.');
      const fault = this.risFault(event);
      if (fault) throw fault;
      this.delivered.push(event);
    };
    this.runtimes = Array.from({ length: orchestrators }, newRuntime);
    this.contexts = await Promise.all(
      this.runtimes.map(async (runtime) => {
        const context = new Context(runtime, await this.openLedger(runtime), this.channels);
        const channels = this.channels.map((name) => ({ name, send, atOnce: 1 }));
        await startFlow(context, { bus: this.bus, volatile, archive, channels });
        return context;
      }),
    );
    return this;
  }

  async stop() {
    await Promise.all(this.runtimes.map((runtime) => runtime.stop()));
    await this.bus.close();
  }

  async restart(changes) {
    await this.stop();
    await Object.assign(this, changes).start(1, true);
  }

  act(studyUid, action, ...values) {
    return changeStudy(this.context, studyUid, (change) => action(change, ...values));
  }

  age(studyUid, ms) {
    return this.context.ledger.rows('UPDATE studies SET "arrivedAt" = "arrivedAt" - ? WHERE "studyUid" = ?', [
      ms,
      studyUid,
    ]);
  }

  reply({ image, attempt }, outcome) {
    return this.bus.publish([{ topic: 'image-analysed', key: '', event: { version: 1, image, attempt, outcome } }]);
  }

  /** Puts an image in the archive. Its UID is the study's, a dot and its number. */
  store(studyUid, outcome, tags = {}) {
    const held = this.instances.get(studyUid) ?? [];
    const uid = `${studyUid}.${held.length + 1}`;
    const values = { uid, series: `${uid}.1`, modality: 'DX', maker: 'Acme', id: `P${studyUid}`, ...tags };
    const instance = Object.entries(values).map(([name, value]) => [TAGS[name], { Value: [value] }]);
    this.instances.set(studyUid, [...held, Object.fromEntries(instance)]);
    this.outcomes.set(uid, outcome);
  }

  announce(...studyUids) {
    return announce(this.context, studyUids);
  }

  async triage(studyUid, outcome, tags) {
    this.store(studyUid, outcome, tags);
    await this.announce(studyUid);
    const uid = `${studyUid}.${this.instances.get(studyUid).length}`;
    return this.study(
      studyUid,
      (study) => study.state !== 'pending' && study.images.some((each) => each.sopInstanceUid === uid),
    );
  }

  /** The study, once it passes the test. */
  study(studyUid, test = ({ state }) => state !== 'pending') {
    return until(`study ${studyUid}`, async () => {
      const study = await this.context.ledger.use((session) => studyDetail(session, studyUid));
      return study && test(study) && studySchema.parse(study);
    });
  }

  page(search = {}) {
    return worklistPage(this.context.ledger, worklistSearchSchema.parse(search));
  }

  async list(search) {
    return (await this.page(search)).rows.map(({ studyUid }) => studyUid);
  }

  /** Until nothing is left to list, analyse or deliver. */
  settled() {
    const sql = `SELECT 1 FROM studies WHERE "listAt" IS NOT NULL OR state = 'pending' UNION SELECT 1 FROM outbox`;
    return until('all work to end', async () => (await this.context.ledger.rows(sql)).length === 0);
  }
}
