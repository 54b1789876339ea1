export { UsageError } from '@hilum/core';
export type { Analysis, Call, Finding, HeatMap, Priority, Reason, ReasonCode, TriageRule } from '@hilum/core';
export { analyze, type AnalysedFile, type AnalyzeOptions, type FileResult } from './analyze/analyze.ts';
