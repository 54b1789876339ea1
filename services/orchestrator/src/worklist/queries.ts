import {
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
import { findingTerm, wordsOf } from './search-terms.ts';

type Query = SelectQueryBuilder<StudyRecord>;
type View = WorklistSearch['view'];
type Place = Pick<StudyRecord, 'rank' | 'arrivedAt' | 'studyUid'>;
/** The terms from the first, up to the second. */
type Range = [string, string];

const MAX_WORDS = 8;
/** So many studies can be looked up, or tested for a word, in a few milliseconds. */
const FIRST_BUDGET = 2000;

function rangeOf(prefix: string): Range {
  return [prefix, `${prefix}\u{10FFFF}`];
}

function placeOf(cursor: string): Place {
  const [, rank, arrivedAt, studyUid = ''] = /^(\d)~(\d{1,15})~(.+)$/.exec(cursor) ?? [];
  if (!uidSchema.safeParse(studyUid).success) throw new UsageError('"after" must be the "next" of an earlier page.');
  return { rank: Number(rank), arrivedAt: Number(arrivedAt), studyUid };
}

/** The list in its order, with every filter but the words. */
function listOf({ manager }: Session, { view, priority, state, flag, finding, after }: WorklistSearch): Query {
  const query = manager.createQueryBuilder(Studies, 's');
  for (const column of columnsOf(view)) query.addOrderBy(`s.${column}`, view === 'unread' ? 'ASC' : 'DESC');
  if (view === 'unread') query.where('s.unread');
  if (view === 'read') query.where('s.readAt IS NOT NULL');
  // These come from fixed lists, and a partial index is chosen only for a literal.
  if (priority) query.andWhere(`s.priority = '${priority}'`);
  if (state) query.andWhere(`s.state = '${state}'`);
  if (flag) query.andWhere(`s.${flag}`);
  if (finding) query.andWhere('s.findingKeys LIKE :finding', { finding: `%${findingTerm(finding)}%` });
  return after ? bounded(query, view, 'after', placeOf(after)) : query;
}

function columnsOf(view: View): (keyof Place)[] {
  return view === 'unread' ? ['rank', 'arrivedAt', 'studyUid'] : ['arrivedAt', 'studyUid'];
}

function bounded(query: Query, view: View, side: 'after' | 'before', place: Place): Query {
  const columns = columnsOf(view);
  const sign = (view === 'unread') === (side === 'after') ? '>' : '<';
  const row = columns.map((column) => `s.${column}`).join(', ');
  return query.andWhere(`(${row}) ${sign} (:...${side})`, { [side]: columns.map((column) => place[column]) });
}

/** The range with the fewest matches, if it has fewer than `budget`. */
async function rarest(session: Session, ranges: Range[], budget: number): Promise<Range | undefined> {
  const sql = 'SELECT count(*) AS count FROM (SELECT 1 FROM terms WHERE term >= ? AND term < ? LIMIT ?) AS matches';
  let [best, fewest]: [Range | undefined, number] = [undefined, budget];
  for (const range of ranges) {
    const { count } = (await session.rows<{ count: number }>(sql, [...range, fewest]))[0]!;
    if (count < fewest) [best, fewest] = [range, count];
  }
  return best;
}

/**
 * A rare term is best looked up, and a common one tested along the list, unless its studies lie far down it, as those
 * of an old accession number's first digits do. Neither planner can tell which, so both are tried on a growing budget.
 */
async function firstStudies(session: Session, search: WorklistSearch, most: number): Promise<StudyRecord[]> {
  const { view, finding, priority = '', text = '' } = search;
  const words = wordsOf(text).slice(0, MAX_WORDS).map(rangeOf);
  const ranges = finding ? [...words, rangeOf(findingTerm(finding) + priority)] : words;
  for (let budget = FIRST_BUDGET; ; budget *= 4) {
    const page = listOf(session, search).limit(most);
    const rare = await rarest(session, ranges, budget);
    for (const [index, [from, to]] of words.filter((word) => word !== rare).entries()) {
      page.andWhere(
        `(SELECT 1 FROM terms t WHERE t."studyUid" = s.studyUid AND t.term >= :from${index} AND t.term < :to${index} LIMIT 1) = 1`,
        { [`from${index}`]: from, [`to${index}`]: to },
      );
    }
    if (rare) {
      const matches = `SELECT "studyUid" FROM terms WHERE term >= :from AND term < :to LIMIT ${budget}`;
      return page.andWhere(`s.studyUid IN (${matches})`, { from: rare[0], to: rare[1] }).getMany();
    }
    if (words.length === 0) return page.getMany();

    const place = columnsOf(view).map((column) => `s.${column} AS "${column}"`);
    const edge = await listOf(session, search).select(place).offset(budget).limit(1).getRawOne<Place>();
    const studies = await (edge ? bounded(page, view, 'before', edge) : page).getMany();
    if (!edge || studies.length === most) return studies;
  }
}

export async function worklistPage(ledger: Ledger, search: WorklistSearch): Promise<WorklistPage> {
  const { limit } = search;
  const studies = await ledger.use((session) => firstStudies(session, search, limit + 1));
  const last = studies.length > limit ? studies[limit - 1] : undefined;
  return {
    rows: studies.slice(0, limit).map(rowOf),
    next: last && [last.rank, last.arrivedAt, last.studyUid].join('~'),
    now: isoTime(ledger.now()),
  };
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
