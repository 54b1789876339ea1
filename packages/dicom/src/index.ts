export * from './source-image.ts';
export type * from './image/grey-image.ts';
export * from './report/index.ts';
