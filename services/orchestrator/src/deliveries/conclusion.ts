import { RESEARCH_NOTICE, type StudyTriaged } from '@hilum/core';
import { flaggedSentences, PRIVATE_SCHEME } from '@hilum/dicom';

/** Value, scheme and meaning. */
export type Concept = readonly [string, string, string];

export const TRIAGE: Concept = ['CXR-TRIAGE', PRIVATE_SCHEME, 'Automated chest X-ray triage'];
export const PRIORITY: Concept = ['PRIORITY', PRIVATE_SCHEME, 'Triage priority'];
export const PROBABILITY: Concept = ['122157', 'DCM', 'Probability'];

export function callConcept(call: StudyTriaged['findings'][number]['call']): Concept {
  return call === 'present' ? ['52101004', 'SCT', 'Present'] : ['373068000', 'SCT', 'Undetermined'];
}

export function priorityConcept({ priority }: StudyTriaged): Concept {
  if (!priority) return ['NOT-ANALYSED', PRIVATE_SCHEME, 'Not analysed'];
  return [priority.toUpperCase(), PRIVATE_SCHEME, priority.charAt(0).toUpperCase() + priority.slice(1)];
}

/** Lines for a receiver that shows only text. They never call a study normal. */
export function conclusionOf({ state, priority, uncertain, findings, reason }: StudyTriaged): string[] {
  const cause = reason ? ` ${reason.message}` : '';
  if (!priority) return [`Not analysed.${cause}`, RESEARCH_NOTICE];
  const flagged = flaggedSentences(findings);
  return [
    `Priority: ${priority}.`,
    ...(flagged.length > 0 ? flagged : ['Nothing flagged.']),
    ...(uncertain ? ['The model is unsure of this study.'] : []),
    ...(state === 'pending'
      ? [reason ? `This result is not complete yet.${cause}` : 'Other images are still to be analysed.']
      : []),
    ...(state === 'failed' ? [`Not every image could be analysed.${cause}`] : []),
    RESEARCH_NOTICE,
  ];
}
