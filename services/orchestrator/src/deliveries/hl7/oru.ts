import type { StudyTriaged } from '@hilum/core';
import { findingConcept, localDateAndTime, PRIVATE_SCHEME, validDate, validSex, validTime } from '@hilum/dicom';
import { callConcept, conclusionOf, PRIORITY, priorityConcept, PROBABILITY, type Concept } from '../conclusion.ts';
import { Rejected } from '../sender.ts';
import { CHARACTER_SETS, SEGMENTS, type Mapping, type Placeholder } from './mapping.ts';

const ESCAPES: Record<string, string> = { '|': 'F', '^': 'S', '&': 'T', '~': 'R', '\\': 'E' };
const IDENTIFIERS = ['patientId', 'accession'] as const;

type Fields = Partial<Record<number, string>>;

/** HL7 v2.5.1, section 2.7.1. A control character could end the segment or the frame, and `""` would erase the receiver's value. */
function escaped(text = ''): string {
  const plain = text.replace(/\p{Cc}/gu, ' ').trim();
  return plain === '""' ? '' : plain.replace(/[|^&~\\]/g, (delimiter) => `\\${ESCAPES[delimiter]!}\\`);
}

const coded = ([value, scheme, meaning]: Concept): string => [value, meaning, scheme].map(escaped).join('^');

/** DICOM puts the prefix before the suffix, and HL7 after it. */
function nameOf(name = ''): string {
  const written = name.split('=').find((group) => /[^^\s]/.test(group)) ?? '';
  const [family, given, middle, prefix, suffix] = written.split('^');
  return [family, given, middle, suffix, prefix].map(escaped).join('^');
}

function timeOf(moment: Date): string {
  const offset = /GMT([+-]\d{4})/.exec(moment.toTimeString())?.[1] ?? '';
  return localDateAndTime(moment).join('') + offset;
}

function valuesOf(event: StudyTriaged, mapping: Mapping): Record<Placeholder, string> {
  const { patient, priority = 'routine' } = event;
  const studyDate = validDate(event.studyDate ?? '');
  return {
    patientId: escaped(patient.id),
    issuer: escaped(patient.issuer),
    patientName: nameOf(patient.name),
    birthDate: validDate(patient.birthDate ?? ''),
    sex: validSex(patient.sex ?? ''),
    accession: escaped(event.accessionNumber),
    description: escaped(event.description),
    studyUid: escaped(event.studyUid),
    studyTime: studyDate && studyDate + validTime(event.studyTime ?? '').slice(0, 6),
    resultTime: timeOf(new Date(event.triagedAt)),
    state: event.state,
    priority: event.priority ? mapping.get(`PRIORITY.${priority.toUpperCase()}`)! : '',
    flag: event.priority ? mapping.get(`FLAG.${priority.toUpperCase()}`)! : '',
    revision: String(event.revision),
    conclusion: escaped(conclusionOf(event).join(' ')),
  };
}

function observationsOf(event: StudyTriaged, values: Record<Placeholder, string>, mapping: Mapping): Fields[] {
  const { findings, reports, pack } = event;
  return [
    { 2: 'ST', 3: mapping.get('CODE.STUDY'), 5: values.studyUid },
    { 2: 'CE', 3: coded(PRIORITY), 5: coded(priorityConcept(event)), 8: values.flag },
    ...conclusionOf(event).map((line, index) => ({
      2: 'TX',
      3: coded(['CONCLUSION', PRIVATE_SCHEME, 'Conclusion']),
      4: `${index + 1}`,
      5: escaped(line),
    })),
    ...findings.flatMap(({ name, call, probability }, index) => [
      {
        2: 'CE',
        3: coded(findingConcept(name)),
        4: `${index + 1}`,
        5: coded(callConcept(call)),
        8: call === 'present' ? 'A' : '',
      },
      { 2: 'NM', 3: coded(PROBABILITY), 4: `${index + 1}`, 5: (100 * probability).toFixed(1), 6: '%^percent^UCUM' },
    ]),
    ...reports.map(({ sopInstanceUid }, index) => ({
      2: 'ST',
      3: coded(['SR-UID', PRIVATE_SCHEME, 'Report SOP Instance UID']),
      4: `${index + 1}`,
      5: escaped(sopInstanceUid),
    })),
    ...(pack
      ? [{ 2: 'ST', 3: coded(['111003', 'DCM', 'Algorithm Version']), 5: escaped(`${pack.name} ${pack.version}`) }]
      : []),
  ];
}

function segment(name: string, fields: Fields): string[] {
  const last = Math.max(
    0,
    ...Object.keys(fields)
      .map(Number)
      .filter((position) => fields[position]),
  );
  // MSH-1 is the separator itself.
  const first = name === 'MSH' ? 2 : 1;
  const texts = Array.from({ length: last - first + 1 }, (_, index) => fields[first + index] ?? '');
  return last === 0 ? [] : [`${[name, ...texts].join('|')}\r`];
}

/** MSH-10 holds 20 characters. It is the same in every sending, so a receiver can tell a repeat. */
export function controlIdOf({ id }: StudyTriaged): string {
  return id.replaceAll('-', '').slice(0, 20).toUpperCase();
}

/** An ORU^R01, in the character set that its MSH-18 names. */
export function oruOf(event: StudyTriaged, mapping: Mapping): Buffer {
  const [encoding, lacking] = CHARACTER_SETS.get(mapping.get('MSH-18')!)!;
  const values = valuesOf(event, mapping);
  // The nearest spelling of an identifier may be another patient's or order's.
  if (IDENTIFIERS.some((name) => values[name].normalize().search(lacking) >= 0)) {
    throw new Rejected(
      'The character set in MSH-18 cannot spell the patient ID or accession number, so nothing was sent.',
    );
  }
  const filled = (template: string): string =>
    template.replace(/\{(\w+)\}/g, (_, name: Placeholder) => values[name]).replace(/\^+$/, '');
  const mapped = (name: string): Fields =>
    Object.fromEntries(
      [...mapping]
        .filter(([key]) => key.startsWith(`${name}-`))
        .map(([key, template]) => [key.slice(4), filled(template)]),
    );

  const header = { 2: '^~\\&', 10: controlIdOf(event) };
  const text = [
    ...SEGMENTS.flatMap((name) => segment(name, { ...mapped(name), ...(name === 'MSH' && header) })),
    ...observationsOf(event, values, mapping).flatMap((fields, index) =>
      segment('OBX', { ...mapped('OBX'), 1: `${index + 1}`, ...fields }),
    ),
  ].join('');
  const nearest = (character: string): string => /^[a-z]/i.exec(character.normalize('NFD'))?.[0] ?? '?';
  return Buffer.from(text.normalize().replace(lacking, nearest), encoding);
}
