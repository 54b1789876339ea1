export * from './source-image.ts';
export type * from './image/grey-image.ts';
export * from './report/index.ts';
export { loadSharp } from './codecs/sharp.ts';
export { LIMITS, overLimit } from './file/limits.ts';
export { readDicom, type DicomFile } from './file/read-dicom.ts';
export { decodeGrey } from './image/decode-grey.ts';
export { decodeJpegFile } from './image/jpeg-file.ts';
export { reduceSamples, type ReduceOptions } from './image/reduce.ts';
export {
  bySize,
  OWN_OUTPUT,
  selectImage,
  type SelectionRules,
} from './selection/select-image.ts';
export { SELECTION_FIELDS, selectionTagsOfJson, type SelectionTags } from './selection/selection-tags.ts';
export * from './dicomweb/index.ts';
