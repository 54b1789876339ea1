export { UsageError } from '@hilum/core';
export type { Analysis, Call, Finding, HeatMap, Priority, Reason, ReasonCode, TriageRule } from '@hilum/core';
export { analyze, type AnalysedFile, type FileResult } from './analyze/analyze.ts';
export type { AnalyzeOptions } from './analyze/options.ts';
