import { UsageError } from '@hilum/core';
import type { DicomWebClient } from '@hilum/dicom';
import type { Settings } from '@hilum/runtime';
import type { Bridge } from './bridge.ts';
import { OrthancFeed } from './orthanc-feed.ts';
import { QidoPolling } from './qido-polling.ts';

export type { Bridge } from './bridge.ts';
export { studiesBetween } from './study-search.ts';

export function bridgesOf(settings: Settings, archive: DicomWebClient): Bridge[] {
  if (settings.bridge === 'none') return [];
  if (settings.bridge === 'qido') return [new QidoPolling(archive, settings)];
  if (new URL(settings.orthancUrl ?? archive.baseUrl).origin !== new URL(archive.baseUrl).origin) {
    throw new UsageError('HILUM_ORTHANC_URL must have the host and port of HILUM_ARCHIVE_URL, whose login it uses.');
  }
  return [new OrthancFeed(archive, settings)];
}
