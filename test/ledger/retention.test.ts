import { assumeRead, forgetStudies } from '../../services/orchestrator/src/flow/upkeep.ts';
import { markRead } from '../../services/orchestrator/src/studies/actions.ts';
import { onEachDatabase } from './databases.ts';
import { DAY, READER, URGENT } from './site.ts';

onEachDatabase('retention', (start) => {
  test('deletes every trace of the patient, but keeps what is unread, undelivered or has a late image', async () => {
    const site = await start({ HILUM_RETENTION: '30d' });
    const expectKept = async (studyUids) => {
      await forgetStudies(site.context);
      for (const table of ['studies', 'images', 'terms']) {
        const rows = await site.context.ledger.rows(`SELECT DISTINCT "studyUid" FROM ${table} ORDER BY 1`);
        expect(rows.map(({ studyUid }) => studyUid)).toEqual(studyUids);
      }
    };
    for (const studyUid of ['done', 'late', 'unread']) await site.triage(studyUid, URGENT, { name: 'Old' });
    await site.settled();
    site.risDown = true;
    await site.triage('unsent', URGENT);
    for (const studyUid of ['done', 'late', 'unsent']) await site.act(studyUid, markRead, READER, true);
    for (const studyUid of ['done', 'late', 'unread', 'unsent']) await site.age(studyUid, 31 * DAY);
    await site.context.ledger.rows(`UPDATE images SET "createdAt" = 0 WHERE "studyUid" <> 'late'`);
    await expectKept(['late', 'unread', 'unsent']);

    await site.restart({ channels: [] });
    await expectKept(['late', 'unread']);
    expect(await site.context.ledger.rows('SELECT 1 FROM outbox')).toEqual([]);
  });

  test.each([
    [{}, [], ['fresh', 'changed', 'old', 'pending']],
    [{ HILUM_ASSUME_READ_AFTER: '2d' }, ['Hilum'], ['fresh', 'changed', 'pending']],
  ])('a study is taken as read only if the site says so: %j', async (env, readers, unread) => {
    const site = await start({ HILUM_WAIT_CAP: '1y', ...env });
    for (const studyUid of ['old', 'changed', 'fresh']) await site.triage(studyUid, URGENT);
    site.store('pending', undefined);
    await site.announce('pending');
    await site.study('pending', ({ images }) => images.length > 0);
    for (const studyUid of ['old', 'changed', 'pending']) await site.age(studyUid, 3 * DAY);
    await site.context.ledger.rows(`UPDATE studies SET "changedAt" = "arrivedAt" WHERE "studyUid" <> 'changed'`);
    await assumeRead(site.context);
    expect((await site.list()).sort()).toEqual(unread.toSorted());
    expect((await site.page({ view: 'read' })).rows.map(({ read }) => read.by)).toEqual(readers);
  });
});
