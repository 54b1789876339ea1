import { Rejected } from '../../services/orchestrator/src/deliveries/sender.ts';
import { monitoringOf } from '../../services/orchestrator/src/monitoring/figures.ts';
import { markRead, retry } from '../../services/orchestrator/src/studies/actions.ts';
import { until } from '../support/waiting.ts';
import { onEachDatabase } from './databases.ts';
import { analysed, CRITICAL, DAY, failed, READER, ROUTINE, URGENT } from './site.ts';

onEachDatabase('results', (start) => {
  test('a critical image is announced while its neighbour is pending, and a failed one marks the study', async () => {
    const site = await start();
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
    const site = await start();
    site.store('1', { ...failed('archive-error', true), analysis: CRITICAL.analysis });
    await site.announce('1');
    await until('a delivery', () => site.delivered.length > 0);
    expect(site.delivered).toMatchObject([{ state: 'pending', priority: 'critical', reports: [] }]);
    site.outcomes.set('1.1', { ...failed('archive-error'), analysis: CRITICAL.analysis });
    expect(await site.study('1')).toMatchObject({ state: 'failed', rank: 0 });

    await site.act('1', markRead, READER, true);
    site.outcomes.set('1.1', CRITICAL);
    await site.act('1', retry, READER);
    await site.settled();
    expect(site.delivered.at(-1)).toMatchObject({ state: 'triaged', reports: [CRITICAL.report] });
    const { findings } = await monitoringOf(site.context.ledger, { days: 2 });
    expect([await site.list(), findings[0].images]).toEqual([[], 1]);
  });

  test('shadow mode records, but asks for nothing to be stored and delivers nothing', async () => {
    const site = await start({ HILUM_SHADOW: 'true' });
    expect((await site.triage('1', CRITICAL)).priority).toBe('critical');
    await site.settled();
    expect([site.requests[0].store, site.delivered]).toEqual([false, []]);
  });

  test('an urgent finding waits for its neighbour, but not for an archive that refuses its report', async () => {
    const site = await start();
    site.store('1', URGENT);
    site.store('1', undefined);
    site.store('2', { ...failed('archive-error', true), analysis: URGENT.analysis });
    await site.announce('1');
    await site.study('1', ({ priority }) => priority);
    await site.announce('2');
    await until('a second try', () => site.requests.some(({ attempt }) => attempt === 2));
    site.outcomes.set('2.1', URGENT);
    await until('two deliveries', () => site.delivered.length > 1);
    expect(site.delivered).toMatchObject([
      { studyUid: '2', state: 'pending', priority: 'urgent', reason: { code: 'archive-error' }, reports: [] },
      { studyUid: '2', state: 'triaged', priority: 'urgent', reports: [URGENT.report] },
    ]);
  });

  test('nor for a neighbour that no worker answers', async () => {
    const site = await start({ HILUM_RESEND_AFTER: '300ms' });
    site.store('1', URGENT);
    site.store('1', undefined);
    await site.announce('1');
    await until('a delivery', () => site.delivered.length > 0);
    await until('another try', () => site.requests.some(({ attempt }) => attempt === 3));
    await site.reply(site.requests.at(-1), ROUTINE);
    await site.settled();
    expect(site.delivered).toMatchObject([
      { state: 'pending', priority: 'urgent' },
      { state: 'triaged', priority: 'urgent' },
    ]);
  });

  test('a result is not sent again because other rules, or another release, would order its findings otherwise', async () => {
    const site = await start();
    const { findings } = await site.triage('1', analysed({ Effusion: 0.9, Pneumothorax: 0.8 }));
    await site.settled();
    site.context.rules = [{ finding: 'Effusion', priority: 'critical' }];
    await site.act('1', markRead, READER, true);
    await site.settled();
    expect(site.delivered).toMatchObject([{ findings }]);
  });

  test('results that the RIS keeps refusing hold up no others, nor their own correction', async () => {
    const site = await start({ HILUM_DELIVERY_TIMEOUT: '100ms' });
    const outbox = (sql) => site.context.ledger.rows(sql);
    site.risFault = ({ patient }) => patient.id === 'UNKNOWN' && new Rejected('No such patient.');
    await site.triage('1', CRITICAL, { id: 'UNKNOWN' });
    await until('a refusal', async () => (await outbox('SELECT 1 FROM outbox WHERE setbacks > 0')).length);
    await outbox('UPDATE outbox SET setbacks = 20, "dueAt" = 0');
    const [{ dueAt, rank }] = await until('another', async () => {
      const rows = await outbox('SELECT "dueAt", rank FROM outbox WHERE setbacks > 20');
      return rows.length > 0 && rows;
    });
    expect(dueAt - Date.now()).toBeGreaterThan(10 * 60_000);
    expect(rank).toBeGreaterThan((await site.triage('2', ROUTINE)).rank);

    site.instances.delete('1');
    site.store('1', undefined, { id: 'C' });
    await site.announce('1');
    await site.settled();
    expect(site.delivered.map(({ patient }) => patient.id).sort()).toEqual(['C', 'P2']);
  });

  test('nor do results that it ignores', async () => {
    const site = await start();
    let silences = 0;
    site.risFault = ({ priority }) => priority === 'critical' && ++silences && new Error('No answer.');
    for (const studyUid of '123') await site.triage(studyUid, CRITICAL);
    for (const studyUid of '456') await site.triage(studyUid, ROUTINE);
    await until('the others', () => site.delivered.length === 3);
    expect(silences).toBeLessThan(12);
  });

  test('an old study that the archive has fetched is a prior, where the site says how old', async () => {
    const site = await start({ HILUM_PRIOR_AGE: '30d' });
    const daysAgo = (days) => new Date(Date.now() - days * DAY).toISOString().slice(0, 10).replaceAll('-', '');
    for (let image = 0; image < 2; image++) await site.triage('prior', CRITICAL, { id: 'P', date: daysAgo(32) });
    expect((await site.triage('1', ROUTINE, { id: 'P', date: daysAgo(30) })).prior.studyUid).toBe('prior');
    await site.triage('2', ROUTINE, { date: '19000101' });
    await site.triage('3', ROUTINE);
    await site.settled();
    expect([await site.list(), site.delivered.map(({ studyUid }) => studyUid).sort()]).toEqual([
      [...'123'],
      [...'123'],
    ]);
  });

  test('a channel that comes back gets the latest result, not the one that it left', async () => {
    const site = await start();
    site.risDown = true;
    await site.triage('1', ROUTINE);
    await site.restart({ channels: [] });
    await site.triage('1', CRITICAL);
    site.risDown = false;
    await site.restart({ channels: ['hl7'] });
    await site.settled();
    expect(site.delivered).toMatchObject([{ revision: 2, priority: 'critical' }]);
  });
});
