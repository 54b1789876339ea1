export { countOmitted, describeOmission, type Omission, type Progress } from './each-image.ts';
export { readLabelTable, type LabelRow, type LabelTable, type TableOptions } from './label-table.ts';
export { writePreparedSet } from './prepared-set.ts';
export { numberOf } from './sheet.ts';
export { countLabels, type UncertainPolicy } from './truth.ts';
