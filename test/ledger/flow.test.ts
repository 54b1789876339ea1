import { join } from 'node:path';
import { byReadingOrder, monitoringSchema, studyTriagedSchema } from '@hilum/core';
import fc from 'fast-check';
import { Client } from 'pg';
import { recordArrivals } from '../../services/orchestrator/src/flow/arrivals.ts';
import { changeStudy } from '../../services/orchestrator/src/flow/study-change.ts';
import { forgetStudies, liftOverdue } from '../../services/orchestrator/src/flow/upkeep.ts';
import { openPostgres, openSqlite } from '../../services/orchestrator/src/ledger/open-ledger.ts';
import { monitoringOf } from '../../services/orchestrator/src/monitoring/figures.ts';
import { giveVerdict, markRead, retry } from '../../services/orchestrator/src/studies/actions.ts';
import { labelTable } from '../../services/orchestrator/src/studies/labels.ts';
import { countUnread } from '../../services/orchestrator/src/worklist/queries.ts';
import { Updates } from '../../services/orchestrator/src/worklist/updates.ts';
import { describeWith, scratchFolder } from '../support/outside.ts';
import { NEEDS, startServers } from '../support/servers.ts';
import { until } from '../support/runtime.ts';
import { analysed, failed, Site } from './site.ts';

const READER = { id: 'one', name: 'Reader one', roles: ['reader'] };
const CRITICAL = analysed({ Pneumothorax: 0.9 });
const URGENT = analysed({ Effusion: 0.8 });
const ROUTINE = analysed();
const DAY = 86_400_000;

/** `newSite(env)` has an empty ledger. `replicas` is how many orchestrators may share one. */
function flowTests(newSite, replicas) {
  let site;
  const start = async (env = {}, orchestrators = 1) => (site = await (await newSite(env)).start(orchestrators));
  const act = (studyUid, action, ...values) =>
    changeStudy(site.context, studyUid, (change) => action(change, ...values));
  const age = (studyUid, ms) =>
    site.context.ledger.rows('UPDATE studies SET "arrivedAt" = "arrivedAt" - ? WHERE "studyUid" = ?', [ms, studyUid]);
  afterEach(() => site.stop());

  test('orders the list by priority, doubt, failure and waiting time, and pages it without gaps', async () => {
    await start();
    await site.triage('1', ROUTINE);
    await site.triage('2', undefined, { view: 'LL' });
    await site.triage('3', failed('corrupt-pixels'));
    await site.triage('4', analysed({ Effusion: 0.4 }));
    await site.triage('5', URGENT);
    await site.triage('6', analysed({ Pneumothorax: 0.4 }));
    await site.triage('7', CRITICAL);
    await site.triage('8', ROUTINE);
    expect(await site.list()).toEqual([...'75634128']);

    await age('8', 2 * DAY);
    await age('6', 1.5 * DAY);
    await liftOverdue(site.context);
    const { rows } = await site.page();
    expect(rows.map(({ studyUid }) => studyUid)).toEqual([...'76853412']);
    expect(rows.toReversed().sort(byReadingOrder)).toEqual(rows);
    for (const view of ['unread', 'all']) {
      const paged = [];
      let page;
      do paged.push(...(page = await site.page({ view, limit: 3, after: page?.next })).rows);
      while (page.next);
      expect(paged).toEqual((await site.page({ view })).rows);
    }
    expect(await site.list({ priority: 'urgent' })).toEqual(['6', '5']);
    expect(await site.list({ state: 'skipped' })).toEqual(['2']);
    expect(await site.list({ flag: 'overdue' })).toEqual(['6', '8']);
    expect(await site.list({ finding: 'Pleural Effusion' })).toEqual(['5', '4']);
    expect(await countUnread(site.context.ledger)).toEqual({
      unread: 8,
      priority: { critical: 1, urgent: 2, routine: 3 },
      state: { pending: 0, triaged: 6, skipped: 1, failed: 1 },
      uncertain: 2,
      overdue: 2,
    });
  });

  test('finds a patient as people type the name or number', async () => {
    await start();
    await site.triage('1', ROUTINE, {
      name: { Alphabetic: "O'Müller^Anne-Marie" },
      id: 'MRN-004711',
      accession: 'A77',
    });
    await site.triage('2', ROUTINE, { name: { Alphabetic: '山田^太郎\u0001' }, id: '100%' });
    for (const text of ['omuller', 'marie O’MÜ', '4711', 'mrn004711', 'MRN-004711', 'a77']) {
      expect([text, await site.list({ text })]).toEqual([text, ['1']]);
    }
    expect(await site.list({ text: '山田' })).toEqual(['2']);
    expect(await site.list({ text: "anne'; DROP TABLE studies" })).toEqual([]);
  });

  test('a late image raises a read study and reopens it, and our own report starts nothing', async () => {
    await start();
    await site.triage('1', ROUTINE);
    await site.settled();
    await act('1', markRead, READER, true);
    site.store('1', CRITICAL, { maker: 'Hilum' });
    await site.announce('1');
    await site.settled();
    expect([site.requests.length, await site.list(), await site.list({ view: 'read' })]).toEqual([1, [], ['1']]);

    expect(await site.triage('1', CRITICAL)).toMatchObject({ priority: 'critical', read: undefined });
    await site.settled();
    expect(await site.triage('1', ROUTINE)).toMatchObject({ priority: 'critical' });
    await site.settled();
    const events = site.delivered.map((event) => studyTriagedSchema.parse(event));
    expect(events.map(({ revision, priority }) => `${revision} ${priority}`)).toEqual([
      '1 routine',
      '2 critical',
      '3 critical',
    ]);
  });

  test('a critical image is announced while its neighbour is pending, and a failed one marks the study', async () => {
    await start();
    site.store('1', CRITICAL);
    site.store('1', undefined);
    await site.announce('1');
    await until('a delivery', () => site.delivered.length > 0);
    expect(site.delivered).toMatchObject([{ state: 'pending', priority: 'critical' }]);
    await site.reply(
      site.requests.find(({ image }) => image.sopInstanceUid === '1.2'),
      failed('truncated'),
    );
    expect(await site.study('1')).toMatchObject({ state: 'failed', priority: 'critical', rank: 0 });
  });

  test('a critical finding is listed and sent while the archive refuses its report, which follows', async () => {
    await start();
    site.store('1', { ...failed('archive-error', true), analysis: CRITICAL.analysis });
    await site.announce('1');
    await until('a delivery', () => site.delivered.length > 0);
    expect(site.delivered).toMatchObject([{ state: 'pending', priority: 'critical', reports: [] }]);
    site.outcomes.set('1.1', { ...failed('archive-error'), analysis: CRITICAL.analysis });
    expect(await site.study('1')).toMatchObject({ state: 'failed', rank: 0 });

    await act('1', markRead, READER, true);
    site.outcomes.set('1.1', CRITICAL);
    await act('1', retry, READER);
    await site.settled();
    expect(site.delivered.at(-1)).toMatchObject({ state: 'triaged', reports: [CRITICAL.report] });
    const { findings } = await monitoringOf(site.context.ledger, { days: 2 });
    expect([await site.list(), findings[0].images]).toEqual([[], 1]);
  });

  test("another patient's image under the same study UID gives this patient no finding", async () => {
    await start();
    await site.triage('1', ROUTINE, { id: 'A' });
    site.store('1', CRITICAL, { id: 'B', name: 'Bee', accession: 'B1' });
    site.instances.get('1').reverse();
    await site.announce('1');
    await site.settled();
    await act('1', retry, READER);
    await site.settled();
    const study = await site.study('1');
    expect(study).toMatchObject({ state: 'failed', priority: 'routine', reason: { code: 'other-patient' } });
    expect([study.patient, study.accessionNumber, site.requests.length]).toEqual([{ id: 'A' }, undefined, 1]);

    site.instances.get('1').pop();
    await site.announce('1');
    await site.settled();
    const sent = site.delivered.map(({ patient, priority }) => `${patient.id} ${priority}`);
    expect([...new Set(sent)]).toEqual(['A routine', 'B critical']);
    expect((await site.study('1')).state).toBe('triaged');
  });

  test("a study that is given to another patient takes its result along, but not the first patient's image", async () => {
    await start();
    await site.triage('1', CRITICAL, { id: 'UNKNOWN' });
    await site.triage('2', CRITICAL, { id: 'A' });
    await site.settled();
    site.instances.clear();
    site.store('1', undefined, { id: 'C' });
    site.store('2', undefined, { id: 'B', uid: '2.9' });
    site.outcomes.set('2.9', ROUTINE);
    await site.announce('1', '2');
    await site.settled();
    const sent = site.delivered.map(({ patient, priority }) => `${patient.id} ${priority}`);
    expect(sent.sort()).toEqual(['A critical', 'B routine', 'C critical', 'UNKNOWN critical']);
  });

  test('lists a CT as skipped, in one row, and keeps it from the RIS', async () => {
    await start();
    for (let slice = 0; slice < 600; slice++) site.store('1', undefined, { modality: 'CT', series: '1.0' });
    await site.announce('1');
    expect(await site.study('1')).toMatchObject({ state: 'skipped', reason: { code: 'other-modality' }, images: [{}] });
    await site.settled();
    expect([site.requests, site.delivered]).toEqual([[], []]);
  });

  test('loses nothing to an archive, a worker and a RIS that fail in turn', async () => {
    await start({ HILUM_RESEND_AFTER: '300ms' });
    Object.assign(site, { archiveDown: true, risDown: true });
    site.store('1', ({ attempt }) => [undefined, failed('archive-error', true), URGENT][Math.min(2, attempt - 1)]);
    await site.announce('1');
    expect(await site.study('1', ({ reason }) => reason)).toMatchObject({
      state: 'pending',
      reason: { code: 'archive-error' },
    });
    site.archiveDown = false;
    expect(await site.study('1')).toMatchObject({ state: 'triaged', reason: undefined });
    expect(new Set(site.requests.map(({ createdAt }) => createdAt)).size).toBe(1);

    await site.triage('1', CRITICAL);
    site.risDown = false;
    await site.settled();
    expect(site.delivered).toMatchObject([{ revision: 2, priority: 'critical' }]);
  });

  test('gives up in the end, with the reason, and a retry starts afresh', async () => {
    await start({ HILUM_GIVE_UP_AFTER: '200ms' });
    await site.announce('404');
    const study = await site.triage('1', failed('archive-error', true));
    expect(study).toMatchObject({ state: 'failed', reason: { code: 'archive-error' } });
    expect(await site.study('404')).toMatchObject({
      state: 'failed',
      reason: { message: expect.stringMatching(/no images/) },
    });

    const stale = site.requests.at(-1);
    site.outcomes.set('1.1', undefined);
    await act('1', retry, READER);
    await until('a request', () => site.requests.at(-1) !== stale);
    await site.reply(stale, failed('corrupt-pixels'));
    await site.bus.idle();
    expect((await site.study('1', () => true)).state).toBe('pending');
    await site.reply(site.requests.at(-1), URGENT);
    expect((await site.study('1')).history.map(({ action }) => action)).toEqual(
      expect.arrayContaining(['retried', 'analysed']),
    );
    expect(await site.triage('404', ROUTINE)).toMatchObject({ state: 'triaged' });
  });

  test('sends unfinished jobs at once after a restart that emptied the bus', async () => {
    await start();
    site.store('1', undefined);
    await site.announce('1');
    await until('a request', () => site.requests.length === 1);
    await site.stop();
    site.outcomes.set('1.1', URGENT);
    await site.start(1, true);
    expect((await site.study('1')).priority).toBe('urgent');
  });

  test('repeated and shuffled events give each study one result, and every reader hears of it', async () => {
    await start({ HILUM_LIVE_WINDOW: '8' }, replicas);
    const heard = site.contexts.map((context) => {
      const states = new Map();
      new Updates(context).subscribe(({ rows = [] }) => rows.forEach((row) => states.set(row.studyUid, row.state)));
      return states;
    });
    const studies = Array.from({ length: 60 }, (_, index) => `9.${index}`);
    for (const studyUid of studies) {
      site.store(studyUid, (request) => {
        for (const outcome of [failed('archive-error', true), URGENT, URGENT]) void site.reply(request, outcome);
        return failed('archive-error', true);
      });
    }
    const thrice = [...studies, ...studies, ...studies];
    const [order] = fc.sample(fc.shuffledSubarray(thrice, { minLength: thrice.length }), { seed: 6, numRuns: 1 });
    await site.bus.publish(
      order.map((studyUid) => ({ topic: 'study-arrived', key: '', event: { version: 1, studyUid } })),
    );
    await site.bus.idle();
    await site.settled();

    expect(site.delivered.map(({ studyUid }) => studyUid).sort()).toEqual(studies.toSorted());
    const { days, findings } = await monitoringOf(site.context.ledger, { days: 2 });
    expect(days[0].triaged + days[1].triaged).toBe(60);
    expect(findings.find(({ name }) => name === 'Effusion')).toMatchObject({ images: 60, present: 60 });
    await until('the updates', () =>
      heard.every((states) => studies.every((studyUid) => states.get(studyUid) === 'triaged')),
    );
  });

  test('back-fill waits for live work, stays off the list and the RIS, and supplies priors', async () => {
    await start();
    site.store('2', undefined, { id: 'P', date: '20240301' });
    await site.announce('2');
    await until('a request', () => site.requests.length === 1);
    site.store('1', URGENT, { id: 'P', date: '20240201' });
    site.store('3', CRITICAL, { id: 'P', date: '20240401' });
    expect(await site.context.ledger.use((session) => recordArrivals(session, ['1', '2', '3'], 'backfill'))).toBe(2);
    await site.study('1', ({ images }) => images.length > 0);
    await site.triage('4', ROUTINE);
    expect(site.requests.map(({ topic }) => topic)).toEqual(['image-requested', 'image-requested']);

    await site.reply(site.requests[0], ROUTINE);
    await site.settled();
    await site.announce('1');
    await site.settled();
    expect(await site.list()).toEqual(['2', '4']);
    expect(site.delivered.map(({ studyUid }) => studyUid).sort()).toEqual(['2', '4']);
    const { prior } = await site.study('2');
    expect(prior.studyUid).toBe('1');
    expect(prior.findings).toContainEqual({ name: 'Effusion', call: 'present', probability: 0.8 });
    expect((await site.study('4')).prior).toBeUndefined();
  });

  test('shadow mode records, but asks for nothing to be stored and delivers nothing', async () => {
    await start({ HILUM_SHADOW: 'true' });
    expect((await site.triage('1', CRITICAL)).priority).toBe('critical');
    await site.settled();
    expect([site.requests[0].store, site.delivered]).toEqual([false, []]);
  });

  test('counts verdicts once, and exports them with disagreement as doubt', async () => {
    await start();
    await site.triage('1', URGENT);
    await site.triage('=2', ROUTINE);
    const verdict = (studyUid, id, finding, verdict) =>
      act(studyUid, giveVerdict, { ...READER, id }, { sopInstanceUid: `${studyUid}.1`, finding, verdict });
    await verdict('1', 'a', 'Effusion', 'absent');
    await verdict('1', 'a', 'pleural effusion', 'present');
    await verdict('1', 'b', 'Effusion', 'absent');
    await verdict('=2', 'a', 'Mass', 'present');
    await verdict('=2', 'a', 'Nodule', 'present');
    await verdict('=2', 'a', 'Nodule', null);
    await expect(verdict('1', 'a', 'Toothache', 'present')).rejects.toMatchObject({ status: 422 });

    let table = '';
    for await (const piece of labelTable(site.context.ledger)) table += piece;
    expect(table.replace(/p[0-9a-f]{32}/g, 'P')).toBe("name,patient,Effusion,Mass\n1.1,P,-1,?\n'=2.1,P,?,1\n");
    const { findings } = await monitoringOf(site.context.ledger, { days: 2 });
    const readers = Object.fromEntries(findings.map(({ name, readers }) => [name, readers]));
    expect(readers).toMatchObject({ Effusion: { accepted: 1, rejected: 1 }, Mass: { added: 1 }, Nodule: { added: 0 } });
  });

  test('finds drift on the device that has it', async () => {
    await start();
    const studies = Array.from({ length: 100 }, (_, index) => String(index));
    for (const [index, studyUid] of studies.entries()) {
      site.store(studyUid, analysed({ Effusion: (index + 0.5) / 100 }), { maker: 'Steady' });
      site.store(studyUid, analysed({ Effusion: (index + 0.5) / 250 }), { maker: 'Shifted' });
    }
    await site.announce(...studies);
    await site.settled();
    const { drift, devices } = monitoringSchema.parse(await monitoringOf(site.context.ledger, { days: 2 }));
    expect(devices).toEqual(['Shifted', 'Steady']);
    expect(drift.filter(({ measure }) => measure === 'probability')).toMatchObject([
      { device: 'Shifted', images: 100, drifted: true },
      { device: 'Steady', images: 100, drifted: false, index: 0, shares: Array(10).fill(0.1) },
    ]);
  });

  test('retention deletes every trace of the patient, but keeps what is undelivered or has a late image', async () => {
    await start({ HILUM_RETENTION: '30d' });
    await site.triage('1', URGENT, { name: 'Old' });
    await site.triage('3', URGENT);
    await site.settled();
    site.risDown = true;
    await site.triage('2', URGENT);
    for (const studyUid of ['1', '2', '3']) await age(studyUid, 31 * DAY);
    await site.context.ledger.rows(`UPDATE images SET "createdAt" = 0 WHERE "studyUid" <> '3'`);
    await forgetStudies(site.context);
    for (const table of ['studies', 'images', 'terms']) {
      const rows = await site.context.ledger.rows(`SELECT DISTINCT "studyUid" FROM ${table} ORDER BY 1`);
      expect(rows).toEqual([{ studyUid: '2' }, { studyUid: '3' }]);
    }
  });
}

describe('the flow on SQLite', () => {
  const folder = scratchFolder();
  let count = 0;
  flowTests((env) => {
    const path = join(folder, `${count++}.db`);
    return new Site((runtime) => openSqlite(runtime, path), env);
  }, 1);
});

describeWith(NEEDS.postgres, 'the flow on PostgreSQL', () => {
  let servers;
  beforeAll(async () => (servers = await startServers(['postgres'])));
  afterAll(() => servers.stop());
  flowTests(async (env) => {
    const client = new Client(servers.postgres.url);
    await client.connect();
    await client.query('DROP SCHEMA public CASCADE; CREATE SCHEMA public');
    await client.end();
    return new Site(openPostgres, { HILUM_DATABASE_URL: servers.postgres.url, ...env });
  }, 2);
});
