import { studyTriagedSchema } from '@hilum/core';
import fc from 'fast-check';
import { recordArrivals } from '../../services/orchestrator/src/flow/arrivals.ts';
import { monitoringOf } from '../../services/orchestrator/src/monitoring/figures.ts';
import { markRead, retry } from '../../services/orchestrator/src/studies/actions.ts';
import { Updates } from '../../services/orchestrator/src/worklist/updates.ts';
import { until } from '../support/waiting.ts';
import { onEachDatabase } from './databases.ts';
import { CRITICAL, failed, READER, ROUTINE, URGENT } from './site.ts';

onEachDatabase('the flow', (start, replicas) => {
  test('a late image raises a read study and reopens it, and our own report starts nothing', async () => {
    const site = await start();
    await site.triage('1', ROUTINE);
    await site.settled();
    await site.act('1', markRead, READER, true);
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

  test("another patient's image under the same study UID gives this patient no finding", async () => {
    const site = await start();
    await site.triage('1', ROUTINE, { id: 'A' });
    site.store('1', CRITICAL, { id: 'B', name: 'Bee', accession: 'B1' });
    site.instances.get('1').reverse();
    await site.announce('1');
    await site.settled();
    await site.act('1', retry, READER);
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
    const site = await start();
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
    const site = await start();
    for (let slice = 0; slice < 600; slice++) site.store('1', undefined, { modality: 'CT', series: '1.0' });
    await site.announce('1');
    expect(await site.study('1')).toMatchObject({ state: 'skipped', reason: { code: 'other-modality' }, images: [{}] });
    await site.settled();
    expect([site.requests, site.delivered]).toEqual([[], []]);
  });

  test('loses nothing to an archive, a worker and a RIS that fail in turn', async () => {
    const site = await start({ HILUM_RESEND_AFTER: '300ms' });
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
    const site = await start({ HILUM_GIVE_UP_AFTER: '200ms' });
    await site.announce('404');
    const study = await site.triage('1', failed('archive-error', true));
    expect(study).toMatchObject({ state: 'failed', reason: { code: 'archive-error' } });
    expect(await site.study('404')).toMatchObject({
      state: 'failed',
      reason: { message: expect.stringMatching(/no images/) },
    });

    const stale = site.requests.at(-1);
    site.outcomes.set('1.1', undefined);
    await site.act('1', retry, READER);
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
    const site = await start();
    site.store('1', undefined);
    await site.announce('1');
    await until('a request', () => site.requests.length === 1);
    site.outcomes.set('1.1', URGENT);
    await site.restart();
    expect((await site.study('1')).priority).toBe('urgent');
  });

  test('repeated and shuffled events give each study one result, and every reader hears of it', async () => {
    const site = await start({ HILUM_LIVE_WINDOW: '8' }, replicas);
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
    const site = await start();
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
});
