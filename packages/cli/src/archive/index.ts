export type { StoredInstance } from './archive-index.ts';
export { Archive, Conflict } from './archive.ts';
export { dicomWebHandler } from './handler.ts';
export { watchFolders, type FolderWatch, type WatchOptions } from './watch-folders.ts';
