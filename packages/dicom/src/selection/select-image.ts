import type { Reason } from '@hilum/core';
import { ageInYears } from './age.ts';
import type { SelectionTags } from './selection-tags.ts';
import { kindOfSopClass } from './sop-classes.ts';
import {
  namesAnimal,
  namesChest,
  namesFrontal,
  namesLateral,
  namesOblique,
  namesOtherBodyPart,
  normalised,
} from './terms.ts';

/** The default pack learnt mostly from adults. */
const DEFAULT_MIN_AGE_YEARS = 16;
const MIN_IMAGE_SIDE = 128;

export interface SelectionRules {
  minAgeYears?: number;
}

/** Defined and retired terms of PS3.3 C.7.3.1.1.1. OT, SC and anything unknown say nothing either way. */
const RADIOGRAPHY = new Set('CR DX DR RG XR RX'.split(' '));
const WITHOUT_PIXELS = new Set('SR KO PR DOC REG FID ECG HD AU RWV RTPLAN RTSTRUCT RTRECORD'.split(' '));
const OTHER_MODALITIES = new Set(
  'CT MR MRI US NM PT PET MG XA RF DF IO PX ES GM SM XC OP OPT OCT IVUS IVOCT BMD TG SEG RTIMAGE RTDOSE'.split(' '),
);

export const OWN_OUTPUT: Reason = { code: 'own-output', message: 'Hilum itself wrote this.' };
export const NO_PIXELS: Reason = { code: 'no-pixels', message: 'The object holds no image.' };
export const MULTI_FRAME: Reason = { code: 'multi-frame', message: 'The image has more than one frame.' };

function byKindOfObject(tags: SelectionTags): Reason | undefined {
  const kind = kindOfSopClass(tags.SOPClassUID);
  const modality = normalised(tags.Modality);
  if (normalised(tags.Manufacturer) === 'HILUM') return OWN_OUTPUT;
  if (kind === 'no-image' || (WITHOUT_PIXELS.has(modality) && !tags.Rows)) return NO_PIXELS;
  if (OTHER_MODALITIES.has(modality)) {
    return { code: 'other-modality', message: `The modality is ${modality}, not radiography.` };
  }
  if (kind === 'other-image' && !RADIOGRAPHY.has(modality)) {
    return { code: 'other-modality', message: 'The SOP class is not one for radiographs.' };
  }
  if ((tags.NumberOfFrames ?? 1) > 1) return MULTI_FRAME;
  if (kind === 'for-processing' || normalised(tags.PresentationIntentType) === 'FOR PROCESSING') {
    return { code: 'for-processing', message: 'The image is raw detector data (FOR PROCESSING).' };
  }
  return undefined;
}

function byBodyPart(tags: SelectionTags): Reason | undefined {
  // "Face" is French for a frontal view, and a study's description may cover several parts.
  const description = namesChest(tags.StudyDescription) ? '' : tags.SeriesDescription?.replace(/\bface\b/gi, '');
  const telling = [tags.BodyPartExamined, tags.AnatomicRegionSequence, description].find(
    (text) => namesChest(text) || namesOtherBodyPart(text),
  );
  if (telling === undefined || namesChest(telling)) return undefined;
  return { code: 'other-body-part', message: 'The tags name a body part other than the chest.' };
}

/** A description such as "PA and lateral" names the examination, not this image, so frontal wins within one tag. */
function byView(tags: SelectionTags): Reason | undefined {
  for (const text of [tags.ViewPosition, tags.ViewCodeSequence, tags.SeriesDescription]) {
    if (namesFrontal(text)) return undefined;
    if (namesOblique(text)) return { code: 'not-frontal-chest', message: 'The tags name an oblique view.' };
    if (namesLateral(text)) return { code: 'lateral-view', message: 'The tags name a lateral view.' };
  }
  return undefined;
}

function byPatient(tags: SelectionTags, minAgeYears: number): Reason | undefined {
  if (
    [tags.PatientSpeciesDescription, tags.PatientSpeciesCodeSequence, tags.AnatomicalOrientationType].some(namesAnimal)
  ) {
    return { code: 'not-human', message: 'The tags say that the patient is an animal.' };
  }
  if ((ageInYears(tags) ?? Infinity) < minAgeYears) {
    return { code: 'child', message: `The patient is younger than the least age that is analysed (${minAgeYears}).` };
  }
  return undefined;
}

export function bySize(width?: number, height?: number): Reason | undefined {
  if (!width || !height || Math.min(width, height) >= MIN_IMAGE_SIDE) return undefined;
  return { code: 'too-small', message: `The picture is less than ${MIN_IMAGE_SIDE} pixels wide or high.` };
}

/**
 * Why this object is not an adult's frontal chest radiograph, if its tags say so. A tag that is absent or not understood
 * never turns an image away: the pixel gate judges those.
 */
export function selectImage(tags: SelectionTags, rules: SelectionRules = {}): Reason | undefined {
  return (
    byKindOfObject(tags) ??
    byBodyPart(tags) ??
    byView(tags) ??
    byPatient(tags, rules.minAgeYears ?? DEFAULT_MIN_AGE_YEARS) ??
    bySize(tags.Columns, tags.Rows)
  );
}
