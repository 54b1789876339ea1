import { findingKey, findingLabel, type Call, type Finding, type Priority } from '@hilum/core';
import { encodeItem, reused, type Item } from './encoding.ts';
import { PRIVATE_SCHEME } from './record-format.ts';
import { derivedUid } from './uids.ts';
import { fitted } from './values.ts';

export const code = reused((value: string, scheme: string, meaning: string) =>
  encodeItem({ CodeValue: value, CodingSchemeDesignator: scheme, CodeMeaning: fitted(meaning, 64) }),
);

export const dcm = (value: string, meaning: string): Item => code(value, 'DCM', meaning);
export const sct = (value: string, meaning: string): Item => code(value, 'SCT', meaning);
export const hilum = (value: string, meaning: string): Item => code(value, PRIVATE_SCHEME, meaning);

/** By `findingKey`. A finding whose standard code is in doubt is left to a private one. */
const FINDING_CODES = new Map<string, Parameters<typeof code>>([
  ['atelectasis', ['46621007', 'SCT', 'Atelectasis']],
  ['cardiomegaly', ['8186001', 'SCT', 'Cardiomegaly']],
  ['consolidation', ['95436008', 'SCT', 'Lung consolidation']],
  ['edema', ['19242006', 'SCT', 'Pulmonary edema']],
  ['effusion', ['60046008', 'SCT', 'Pleural effusion']],
  ['emphysema', ['87433001', 'SCT', 'Pulmonary emphysema']],
  ['fibrosis', ['51615001', 'SCT', 'Fibrosis of lung']],
  ['hernia', ['39839004', 'SCT', 'Diaphragmatic hernia']],
  ['infiltration', ['409609008', 'SCT', 'Radiologic infiltrate of lung']],
  ['lunglesion', ['52988006', 'SCT', 'Lesion']],
  ['lungopacity', ['112001', 'DCM', 'Opacity']],
  ['mass', ['309529002', 'SCT', 'Lung mass']],
  ['nodule', ['786838002', 'SCT', 'Nodule of lung']],
  ['pleuralthickening', ['73725006', 'SCT', 'Thickening of pleura']],
  ['pneumonia', ['233604007', 'SCT', 'Pneumonia']],
  ['pneumothorax', ['36118008', 'SCT', 'Pneumothorax']],
]);

/** A code value has 16 characters at most, and a finding's name has no limit. */
function privateNumber(name: string): string {
  return derivedUid('finding', findingKey(name)).slice(-14);
}

export function shortLabel(name: string): string {
  return fitted(findingLabel(name), 54) || 'Unnamed finding';
}

export function findingConcept(name: string): Parameters<typeof code> {
  return FINDING_CODES.get(findingKey(name)) ?? [`F-${privateNumber(name)}`, PRIVATE_SCHEME, shortLabel(name)];
}

export const findingCode = reused((name: string) => code(...findingConcept(name)));

/** Stock OHIF labels a region with this concept name and nothing else, so it spells out the finding and the call. */
export const labelCode = reused((name: string, call: Finding['call']) =>
  call === 'present'
    ? hilum(`P-${privateNumber(name)}`, shortLabel(name))
    : hilum(`U-${privateNumber(name)}`, `UNCERTAIN ${shortLabel(name)}`),
);

export function callCode(call: Exclude<Call, 'absent'>): Item {
  return call === 'present' ? sct('52101004', 'Present') : sct('373068000', 'Undetermined');
}

export function priorityCode(priority: Priority): Item {
  return hilum(priority.toUpperCase(), priority.charAt(0).toUpperCase() + priority.slice(1));
}
