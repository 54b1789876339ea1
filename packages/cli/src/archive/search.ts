import { attributeNamed, attributeOfText, type DicomJson, type InstanceRef } from '@hilum/dicom';
import type { Match } from './archive-index.ts';
import { DICOM_JSON, expectJsonAccepted, HttpError, jsonArray, urlOf, type Answer, type Exchange } from './exchange.ts';
import { conditionFor, type Condition } from './matching.ts';
import { storedMetadata } from './retrieve.ts';
import { entryOf, type Level } from './search-keys.ts';

const MAX_PAGE = 1000;
const MAX_KEYS = 32;
const CONTROLS = ['limit', 'offset', 'includefield', 'fuzzymatching'];

function wholeNumber(query: URLSearchParams, name: string, otherwise: number): number {
  const text = query.get(name);
  if (text === null) return otherwise;
  if (!/^\d{1,9}$/.test(text)) throw new HttpError(400, `${name} takes a whole number.`);
  return Number(text);
}

function conditionsOf({ scope, query }: Exchange, level: Level): Condition[] {
  const keys = [...new Set(query.keys())].filter((key) => !CONTROLS.includes(key));
  if (keys.length > MAX_KEYS) throw new HttpError(400, `A search takes at most ${MAX_KEYS} matching keys.`);
  const fuzzy = query.get('fuzzymatching')?.toLowerCase() === 'true';
  const inPath = Object.entries({ StudyInstanceUID: scope.studyUid, SeriesInstanceUID: scope.seriesUid });
  return [
    ...inPath.flatMap(([column, uid]) => (uid === undefined ? [] : { sql: `${column} = ?`, values: [uid] })),
    ...keys.flatMap((key) => conditionFor(level, key, query.getAll(key).join('\\').trim(), fuzzy) ?? []),
  ];
}

function attributesOf(match: Match): DicomJson {
  const dataset: DicomJson = {};
  for (const [keyword, value] of Object.entries(match)) {
    const { tag, vr } = entryOf(keyword);
    const text = String(value ?? '');
    if (keyword === 'ModalitiesInStudy') dataset[tag] = attributeOfText(vr, text.replaceAll(',', '\\'));
    else if (vr === 'US') dataset[tag] = { ...attributeOfText('IS', text), vr };
    else dataset[tag] = attributeOfText(vr, text);
  }
  return dataset;
}

/** The index holds all that a study or a series answers with. Anything more of an instance comes from its metadata. */
async function* results(exchange: Exchange, matches: Match[]): AsyncGenerator<DicomJson> {
  const fields = exchange.query.getAll('includefield').flatMap((list) => list.split(','));
  const tags = fields.map((field) => attributeNamed(field)?.tag ?? field.toUpperCase().split('.')[0]!);
  for (const match of matches) {
    const uids = {
      studyUid: match.StudyInstanceUID,
      seriesUid: match.SeriesInstanceUID,
      sopInstanceUid: match.SOPInstanceUID,
    } as InstanceRef;
    const indexed: DicomJson = {
      ...attributesOf(match),
      [entryOf('InstanceAvailability').tag]: attributeOfText('CS', 'ONLINE'),
      [entryOf('RetrieveURL').tag]: attributeOfText('UR', urlOf(exchange, uids)),
    };
    const complete = !match.SOPInstanceUID || tags.every((tag) => tag in indexed);
    const more = complete ? [] : Object.entries(await storedMetadata(exchange, uids));
    yield { ...indexed, ...Object.fromEntries(more.filter(([tag]) => fields.includes('all') || tags.includes(tag))) };
  }
}

/** QIDO-RS (PS3.18 10.6). */
export function search(exchange: Exchange, level: Level): Answer {
  expectJsonAccepted(exchange);
  const { archive, query } = exchange;
  const wanted = wholeNumber(query, 'limit', Infinity);
  const conditions = conditionsOf(exchange, level);
  const matches = archive.index.search(
    level,
    conditions,
    Math.min(wanted, MAX_PAGE + 1),
    wholeNumber(query, 'offset', 0),
  );
  const warning = '299 hilum "There are additional results that can be requested"';
  return {
    headers: { 'content-type': DICOM_JSON, ...(matches.length > MAX_PAGE && { warning }) },
    body: jsonArray(results(exchange, matches.slice(0, MAX_PAGE))),
  };
}
