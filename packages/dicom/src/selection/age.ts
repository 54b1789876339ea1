import type { SelectionTags } from './selection-tags.ts';
import { normalised } from './terms.ts';

/** How many of each unit make a year, by how the standard or a person starts to write it. */
const UNITS: [RegExp, number][] = [
  [/^(D|TAG|JOUR|GIORN|ДН|ДЕН|日|天|일)/, 365.25],
  [/^(W|SE|НЕД|週|周|주)/, 365.25 / 7],
  [/^(M|МЕС|.?[月월])/, 12],
  [/^([YJAЛГ歳才岁歲年세]|LAT|$)/, 1],
];

/** By its first number and unit, so `5 y.o.` and `3Y6M` both count. */
function statedAge(text = ''): number | undefined {
  const [, number, unit] = /^\s*0*(\d{1,3}(?:[.,]\d+)?)\s*(\p{L}.*)?$/u.exec(text.normalize('NFKC')) ?? [];
  const inAYear = UNITS.find(([pattern]) => pattern.test(normalised(unit)))?.[1];
  if (number === undefined || inAYear === undefined) return undefined;
  const count = Number(number.replace(',', '.'));
  // An infant's age is given in days, weeks or months. Zero years is what anonymisers and empty forms write.
  return count === 0 && inAYear === 1 ? statedAge(unit?.replace(/^\D+/, '')) : count / inAYear;
}

/** As YYYYMMDD, so that a difference divided by 10,000 passes each whole year on the birthday. */
function dateNumber(text = ''): number | undefined {
  // A date typed with its year last is read day first where it can be, which is never a year out.
  const [, first, second, year] = /^(\d\d?)[-./](\d\d?)[-./](\d{4})$/.exec(text.trim())?.map(Number) ?? [];
  if (year && first && second) {
    return dateNumber(`${10_000 * year + (second > 12 ? 100 * first + second : 100 * second + first)}`);
  }
  const match = /^((?:18|19|20|21)\d\d)[-./]?(0[1-9]|1[0-2])[-./]?(0[1-9]|[12]\d|3[01])/.exec(text.trim());
  return match ? Number(match.slice(1).join('')) : undefined;
}

/** At the time of the study, where the tags tell it. Where they date only the birth, the most that it can be. */
export function ageInYears(tags: SelectionTags): number | undefined {
  const stated = statedAge(tags.PatientAge);
  if (stated !== undefined) return stated;
  const birth = dateNumber(tags.PatientBirthDate);
  const dates = [tags.StudyDate, tags.AcquisitionDate, tags.SeriesDate, tags.ContentDate, new Date().toISOString()];
  const study = dates.map((date) => dateNumber(date)).find((date) => date !== undefined);
  if (birth === undefined || study === undefined || birth > study) return undefined;
  // Anonymisers set every date to one New Year's Day.
  if (birth === study && birth % 10_000 === 101) return undefined;
  return (study - birth) / 10_000;
}
