import { UsageError } from '@hilum/core';
import { entryOf, FOLDED, folded, KEYWORDS, LEVELS, levelsDownTo, type Level } from './search-keys.ts';

export interface Condition {
  sql: string;
  values: string[];
}

const MODALITIES_IN_STUDY = 'ModalitiesInStudy';

function anyOf(column: string, list: string): Condition {
  const values = list.split(/[,\\]/).map((value) => value.trim());
  return { sql: `${column} IN (SELECT value FROM json_each(?))`, values: [JSON.stringify(values)] };
}

/** PS3.4 C.2.2.2.5. A bound stands for all that starts with it: up to 10:15 includes 10:15:30. */
function inRange(column: string, keyword: string, vr: string, range: string): Condition {
  const bound = vr === 'DA' ? /^(\d{8})?$/ : /^((\d\d){1,3}(\.\d{1,6})?)?$/;
  const bounds = range.split('-');
  if (bounds.length > 2 || !bounds.every((value) => bound.test(value))) {
    throw new UsageError(`${keyword} takes ${vr === 'DA' ? 'YYYYMMDD' : 'HHMMSS'}, or two with a hyphen between.`);
  }
  const value = vr === 'TM' ? `${column} || '0000'` : column;
  return { sql: `${column} <> '' AND ${value} BETWEEN ? AND ?`, values: [bounds[0]!, `${bounds.at(-1)!}~`] };
}

/** PS3.4 C.2.2.2.4. DICOM's wild cards are GLOB's, but its brackets are plain text. */
function likeText(column: string, keyword: string, vr: string, text: string, fuzzy: boolean): Condition {
  const ignoresCase = FOLDED.includes(keyword);
  if (!ignoresCase && !/[*?]/.test(text)) return { sql: `${column} = ?`, values: [text] };
  const pattern = (ignoresCase ? folded(text) : text).replaceAll('[', '[[]');
  const searched = ignoresCase ? `${column}Folded` : column;
  if (vr !== 'PN') return { sql: `${searched} GLOB ?`, values: [pattern] };
  if (fuzzy) {
    const values = pattern.split(/[ ,^]+/, 8).map((word) => `*${word}*`);
    return { sql: values.map(() => `${searched} GLOB ?`).join(' AND '), values };
  }
  // The alphabetic form alone is the same name.
  return { sql: `(${searched} GLOB ? OR ${searched} GLOB ?)`, values: [`${pattern}=*`, pattern] };
}

function conditionOn(level: Level, keyword: string, text: string, fuzzy: boolean): Condition {
  const column = `${level}.${keyword}`;
  const { vr } = entryOf(keyword);
  if (vr === 'UI' || (vr === 'CS' && !/[*?]/.test(text))) return anyOf(column, text);
  if (vr === 'DA' || vr === 'TM') return inRange(column, keyword, vr, text);
  if (vr === 'IS' || vr === 'US') return { sql: `${column} = ?`, values: [String(Number(text))] };
  return likeText(column, keyword, vr, text, fuzzy);
}

/** Holds where one of the row's descendants meets the condition. */
function inDescendant(level: Level, descendant: Level, { sql, values }: Condition): Condition {
  const child = LEVELS[LEVELS.indexOf(level) + 1]!;
  const inner = child === descendant ? sql : inDescendant(child, descendant, { sql, values }).sql;
  return { sql: `EXISTS (SELECT 1 FROM ${child} WHERE ${child}.parent = ${level}.id AND ${inner})`, values };
}

/** The SQL for one matching key of a search, named by keyword or by tag. */
export function conditionFor(level: Level, key: string, text: string, fuzzy: boolean): Condition | undefined {
  const isNamed = (keyword: string): boolean => key === keyword || key.toUpperCase() === entryOf(keyword).tag;
  // PS3.4 C.2.2.2.3: these match everything.
  if (/^\**$/.test(text)) return undefined;
  if (isNamed(MODALITIES_IN_STUDY)) {
    return inDescendant('studies', 'series', conditionOn('series', 'Modality', text, fuzzy));
  }
  for (const owner of LEVELS) {
    const keyword = KEYWORDS[owner].find(isNamed);
    if (!keyword) continue;
    const condition = conditionOn(owner, keyword, text, fuzzy);
    return levelsDownTo(level).includes(owner) ? condition : inDescendant(level, owner, condition);
  }
  // To ignore it would answer with studies that were not asked for.
  const known = [...Object.values(KEYWORDS).flat(), MODALITIES_IN_STUDY].join(', ');
  throw new UsageError(`This archive matches only on ${known}.`);
}
