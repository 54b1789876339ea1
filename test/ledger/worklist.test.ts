import { byReadingOrder } from '@hilum/core';
import fc from 'fast-check';
import { liftOverdue } from '../../services/orchestrator/src/flow/upkeep.ts';
import { countUnread } from '../../services/orchestrator/src/worklist/queries.ts';
import { onEachDatabase } from './databases.ts';
import { analysed, CRITICAL, DAY, failed, ROUTINE, URGENT } from './site.ts';

onEachDatabase('the worklist', (start) => {
  test('orders the list by priority, doubt, failure and waiting time, and pages it without gaps', async () => {
    const site = await start();
    await site.triage('1', ROUTINE);
    await site.triage('2', undefined, { view: 'LL' });
    await site.triage('3', failed('corrupt-pixels'));
    await site.triage('4', analysed({ Effusion: 0.4 }));
    await site.triage('5', URGENT);
    await site.triage('6', analysed({ Pneumothorax: 0.4 }));
    await site.triage('7', CRITICAL);
    await site.triage('8', ROUTINE);
    expect(await site.list()).toEqual([...'75634128']);

    await site.age('8', 2 * DAY);
    await site.age('6', 1.5 * DAY);
    await liftOverdue(site.context);
    const { rows } = await site.page();
    expect(rows.map(({ studyUid }) => studyUid)).toEqual([...'76583412']);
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
    const site = await start();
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

  test('filters follow a study whose patient and findings change', async () => {
    const site = await start();
    await site.triage('1', URGENT, { id: 'A', name: 'Ames' });
    site.instances.clear();
    site.store('1', undefined, { id: 'B', name: 'Bell', uid: '1.9' });
    site.outcomes.set('1.9', CRITICAL);
    await site.announce('1');
    await site.settled();
    const searches = [{ text: 'ames' }, { finding: 'Effusion' }, { text: 'bell', finding: 'pneumothorax' }];
    const odd = ['%', '_', '\0', 'pneumo'].map((finding) => ({ finding }));
    const lists = await Promise.all([...searches, ...odd].map((search) => site.list(search)));
    expect(lists).toEqual([[], [], ['1'], [], [], [], []]);
  });

  test('a search gives what reading every study would, whether its words are rare, common or long past', async () => {
    const site = await start({ HILUM_WAIT_CAP: '1y' });
    const now = Date.now();
    const studies = Array.from({ length: 5000 }, (_, n) => {
      const finding = n % 700 === 0 ? '|hernia|' : n % 2 ? '|mass|' : '';
      const terms = [
        n < 2500 ? 'old' : 'new',
        n % 2 ? 'odd' : 'even',
        `a${n}`,
        finding + (n % 10 ? 'routine' : 'critical'),
      ];
      return { uid: String(1e4 + n), at: now - 5000 + (n >> 1), rank: n % 10 ? 5 : 0, finding, terms };
    });
    await site.context.ledger.transaction(async (session) => {
      await session.insert(
        'studies ("studyUid", "arrivedAt", rank, priority, "findingKeys", lane, revision, "changedAt", unread)',
        studies.map(({ uid, at, rank, finding }) => [
          uid,
          at,
          rank,
          rank ? 'routine' : 'critical',
          finding,
          'live',
          1,
          0,
          1,
        ]),
      );
      await session.insert(
        'terms',
        studies.flatMap(({ uid, terms }) => terms.map((term) => [term, uid])),
      );
      await session.rows('ANALYZE');
    });
    const searches = fc.record({
      view: fc.constantFrom('unread', 'all'),
      text: fc.subarray(['old', 'new', 'odd', 'e', 'a', 'a12'], { maxLength: 2 }).map((words) => words.join(' ')),
      finding: fc.constantFrom(undefined, undefined, 'mass', 'hernia'),
      priority: fc.constantFrom(undefined, undefined, 'critical'),
    });
    const agrees = async (search) => {
      const { view, text, finding, priority } = search;
      const expected = studies
        .filter(({ terms }) => text.split(' ').every((word) => terms.some((term) => term.startsWith(word))))
        .filter((study) => (!finding || study.finding === `|${finding}|`) && (!priority || study.rank === 0));
      if (view === 'all') expected.reverse();
      else expected.sort((a, b) => a.rank - b.rank);
      const first = await site.page({ ...search, limit: 20 });
      const second = first.next ? await site.list({ ...search, limit: 20, after: first.next }) : [];
      const found = [...first.rows.map(({ studyUid }) => studyUid), ...second];
      expect(found).toEqual(expected.slice(0, 40).map(({ uid }) => uid));
    };
    const examples = [[{ view: 'all', text: 'old' }], [{ view: 'unread', text: 'old new' }]];
    await fc.assert(fc.asyncProperty(searches, agrees), { seed: 6, numRuns: 40, examples });
  });
});
