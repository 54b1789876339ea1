import {
  findingKey,
  PRIORITIES,
  STUDY_STATES,
  uidSchema,
  UsageError,
  type WorklistCounts,
  type WorklistPage,
  type WorklistSearch,
} from '@hilum/core';
import type { SelectQueryBuilder } from 'typeorm';
import type { Ledger, Session } from '../ledger/ledger.ts';
import { Studies, type StudyRecord } from '../ledger/tables.ts';
import { isoTime, rowOf } from './row.ts';
import { wordsOf } from './search-terms.ts';

type Query = SelectQueryBuilder<StudyRecord>;

const MAX_WORDS = 8;
/** A word with more matches than this is quicker to test along the list's order than to look up. */
const RARE_WORD = 2000;
const LAST_CHARACTER = '\u{10FFFF}';

function startAfter(query: Query, cursor: string, unread: boolean): void {
  const [, rank, arrivedAt, studyUid] = /^(\d)~(\d{1,15})~(.+)$/.exec(cursor) ?? [];
  if (!uidSchema.safeParse(studyUid).success) throw new UsageError('"after" must be the "next" of an earlier page.');
  const place = { rank: Number(rank), arrivedAt: Number(arrivedAt), studyUid };
  if (unread) query.andWhere('(s.rank, s.arrivedAt, s.studyUid) > (:rank, :arrivedAt, :studyUid)', place);
  else query.andWhere('(s.arrivedAt, s.studyUid) < (:arrivedAt, :studyUid)', place);
}

/** Neither planner can tell a rare prefix from a common one, so each word's matches are counted first. */
async function matchWords(session: Session, query: Query, text: string): Promise<void> {
  let candidates: string[] | undefined;
  for (const [index, word] of wordsOf(text).slice(0, MAX_WORDS).entries()) {
    const range = [word, word + LAST_CHARACTER];
    const sql = `SELECT "studyUid" FROM terms WHERE term >= ? AND term < ? LIMIT ${RARE_WORD}`;
    const found = await session.rows<{ studyUid: string }>(sql, range);
    if (found.length < (candidates?.length ?? RARE_WORD)) candidates = found.map(({ studyUid }) => studyUid);
    query.andWhere(
      `(SELECT 1 FROM terms t WHERE t."studyUid" = s.studyUid AND t.term >= :from${index} AND t.term < :to${index} LIMIT 1) = 1`,
      { [`from${index}`]: range[0], [`to${index}`]: range[1] },
    );
  }
  if (candidates) query.andWhere('s.studyUid IN (:...candidates)', { candidates: ['', ...candidates] });
}

export function worklistPage(ledger: Ledger, search: WorklistSearch): Promise<WorklistPage> {
  const { view, priority, state, flag, finding, text, limit, after } = search;
  return ledger.use(async (session) => {
    const query = session.manager.createQueryBuilder(Studies, 's').limit(limit + 1);
    if (view === 'unread')
      query.where('s.unread').orderBy({ 's.rank': 'ASC', 's.arrivedAt': 'ASC', 's.studyUid': 'ASC' });
    else query.orderBy({ 's.arrivedAt': 'DESC', 's.studyUid': 'DESC' });
    if (view === 'read') query.andWhere('s.readAt IS NOT NULL');
    if (priority) query.andWhere('s.priority = :priority', { priority });
    // Both come from fixed lists, and a partial index is chosen only for a literal.
    if (state) query.andWhere(`s.state = '${state}'`);
    if (flag) query.andWhere(`s.${flag}`);
    if (finding) query.andWhere('s.findingKeys LIKE :finding', { finding: `%|${findingKey(finding)}|%` });
    if (after) startAfter(query, after, view === 'unread');
    if (text) await matchWords(session, query, text);

    const studies = await query.getMany();
    const last = studies.length > limit ? studies[limit - 1] : undefined;
    return {
      rows: studies.slice(0, limit).map(rowOf),
      next: last && [last.rank, last.arrivedAt, last.studyUid].join('~'),
      now: isoTime(Date.now()),
    };
  });
}

export async function countUnread(ledger: Ledger): Promise<WorklistCounts> {
  const groups = await ledger.rows<
    Pick<StudyRecord, 'priority' | 'state' | 'uncertain' | 'overdue'> & { count: number }
  >('SELECT priority, state, uncertain, overdue, count(*) AS count FROM studies WHERE unread GROUP BY 1, 2, 3, 4');
  const count = (counts: (group: (typeof groups)[number]) => boolean): number =>
    groups.filter(counts).reduce((sum, group) => sum + group.count, 0);
  const by = <Value extends string>(field: 'priority' | 'state', values: readonly Value[]): Record<Value, number> =>
    Object.fromEntries(values.map((value) => [value, count((group) => group[field] === value)])) as Record<
      Value,
      number
    >;
  return {
    unread: count(() => true),
    priority: by('priority', PRIORITIES),
    state: by('state', STUDY_STATES),
    uncertain: count(({ uncertain }) => uncertain),
    overdue: count(({ overdue }) => overdue),
  };
}
