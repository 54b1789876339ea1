export { describeOmission, type Omission, type Progress } from './each-image.ts';
export type { LabelRow } from './label-row.ts';
export { readLabelTable, type LabelTable, type TableOptions } from './label-table.ts';
export { writePreparedSet } from './prepared-set.ts';
export { numberOf } from './sheet.ts';
export { type UncertainPolicy } from './truth.ts';
