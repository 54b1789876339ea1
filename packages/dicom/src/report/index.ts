export * from './read-report.ts';
export * from './read-report-bytes.ts';
export type { WrittenResult } from './result-header.ts';
export { summaryOf } from './summary.ts';
export { derivedUid, reportUids, type ResultUids } from './uids.ts';
export * from './write-report.ts';
export * from './write-secondary-capture.ts';
