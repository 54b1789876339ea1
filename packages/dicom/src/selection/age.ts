import type { SelectionTags } from './selection-tags.ts';

/** How many of each unit make a year, by how the standard or a person starts to write it. */
const UNITS: [RegExp, number][] = [
  [/^(D|TAG|JOUR|GIORN)/, 365.25],
  [/^(W|SE)/, 365.25 / 7],
  [/^M/, 12],
  [/^([YJA]|$)/, 1],
];

function statedAge(text = ''): number | undefined {
  const [, count, unit = ''] = /^(\d{1,3}) ?(\p{L}*)\.?$/u.exec(text.trim().toUpperCase()) ?? [];
  const inAYear = UNITS.find(([pattern]) => pattern.test(unit))?.[1];
  if (count === undefined || inAYear === undefined) return undefined;
  // An infant's age is given in days, weeks or months. Zero years is what anonymisers and empty forms write.
  return Number(count) === 0 && inAYear === 1 ? undefined : Number(count) / inAYear;
}

/** As YYYYMMDD, so that a difference divided by 10,000 passes each whole year on the birthday. */
function dateNumber(text = ''): number | undefined {
  const match = /^((?:18|19|20|21)\d\d)[-./]?(0[1-9]|1[0-2])[-./]?(0[1-9]|[12]\d|3[01])$/.exec(text.trim());
  return match ? Number(match.slice(1).join('')) : undefined;
}

/** At the time of the study, where the tags tell it. */
export function ageInYears({ PatientAge, PatientBirthDate, StudyDate }: SelectionTags): number | undefined {
  const stated = statedAge(PatientAge);
  if (stated !== undefined) return stated;
  const birth = dateNumber(PatientBirthDate);
  const study = dateNumber(StudyDate);
  if (birth === undefined || study === undefined || birth > study) return undefined;
  // Anonymisers set every date to one New Year's Day.
  if (birth === study && birth % 10_000 === 101) return undefined;
  return (study - birth) / 10_000;
}
