export { describeOmission, type Progress } from './each-image.ts';
export { readLabelTable, type LabelTable } from './label-table.ts';
export { writePreparedSet } from './prepared-set.ts';
export { numberOf } from './sheet.ts';
