export {
  analyseStoredImage,
  earlierResult,
  refusedByArchive,
  type StoredImageOptions,
} from './archive/stored-image.ts';
export { sha256 } from './digest.ts';
export { readBytes, type Input } from './input/input.ts';
export { installedPath } from './installation.ts';
export { checkRules, loadPack, type Pack } from './pack/pack.ts';
export { AnalysisPool, type PoolOptions } from './pool/analysis-pool.ts';
export { inOrder } from './pool/in-order.ts';
export type * from './pool/tasks.ts';
export { DEVICES, type DeviceChoice } from './runtime/device.ts';
