import fc from 'fast-check';
import { currentRows } from './rows.ts';

const standing = fc.record({ rank: fc.integer({ min: 0, max: 5 }), read: fc.boolean(), uncertain: fc.boolean() });

function rowOf(number, revision, { rank, read, uncertain }) {
  const arrivedAt = new Date(1000 * number).toISOString();
  const row = { studyUid: `1.${number}`, revision, lane: 'live', rank, arrivedAt, uncertain, findings: [] };
  return read ? { ...row, read: { by: 'A', at: arrivedAt } } : row;
}

function served(rows, { view, flag }) {
  const listed = rows.filter(
    (row) => (view === 'all' || Boolean(row.read) === (view === 'read')) && (!flag || row[flag]),
  );
  return view === 'unread' ? listed.sort((a, b) => a.rank - b.rank) : listed.reverse();
}

test("changes laid over a fetched page give the head of the server's list, and all of it when no page is left", () => {
  const studies = fc.array(fc.record({ before: fc.option(standing), after: fc.option(standing) }), { maxLength: 30 });
  const filters = fc.record({
    view: fc.constantFrom('unread', 'read', 'all'),
    flag: fc.constantFrom(undefined, 'uncertain'),
  });
  fc.assert(
    fc.property(studies, filters, fc.integer({ min: 1, max: 20 }), (history, filter, limit) => {
      const before = served(
        history.flatMap(({ before }, number) => (before ? rowOf(number, 1, before) : [])),
        filter,
      );
      const page = { rows: before.slice(0, limit), next: before.length > limit ? 'more' : undefined };
      const changed = history.flatMap(({ after }, number) => (after ? rowOf(number, 2, after) : []));
      const now = history.flatMap(({ before, after }, number) =>
        after || before ? rowOf(number, after ? 2 : 1, after ?? before) : [],
      );

      const rows = currentRows([page], new Map(changed.map((row) => [row.studyUid, row])), filter);
      expect(rows).toEqual(served(now, filter).slice(0, page.next ? rows.length : undefined));
      expect(rows).toEqual(
        expect.arrayContaining(page.rows.filter(({ studyUid }) => !changed.some((row) => row.studyUid === studyUid))),
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a change that is older than the fetched row is ignored', () => {
  const fetched = rowOf(1, 3, { rank: 0 });
  const stale = rowOf(1, 2, { rank: 0, read: true });
  expect(currentRows([{ rows: [fetched] }], new Map([[stale.studyUid, stale]]), { view: 'unread' })).toEqual([fetched]);
});
