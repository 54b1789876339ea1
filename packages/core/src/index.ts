export * from './analysis.ts';
export * from './ensemble.ts';
export * from './geometry.ts';
export * from './manifest.ts';
export * from './probability.ts';
export * from './reason.ts';
export * from './triage.ts';
export * from './vocabulary.ts';
