export { calibratePack, type Calibration, type CalibrationOptions } from './calibrate-pack.ts';
export type { ThresholdPolicy } from './thresholds.ts';
export { percent } from '../evaluation/figures.ts';
