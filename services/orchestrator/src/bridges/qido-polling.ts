import { createHash } from 'node:crypto';
import type { DicomWebClient } from '@hilum/dicom';
import type { Settings } from '@hilum/runtime';
import * as z from 'zod';
import { DAY_MS, daysFrom, dicomDay } from '../days.ts';
import type { Arrivals, Bridge } from './bridge.ts';
import { radiographStudies } from './study-search.ts';

const cursorSchema = z.object({
  version: z.literal(1),
  /** The start of the UTC day of the last poll. */
  day: z.number(),
  /** A digest of each study in the window with its number of instances, patient and order. */
  seen: z.array(z.string()),
});

/**
 * QIDO-RS cannot search by time of arrival. So this searches recent study dates, and reports each study that is new or
 * has changed. After a stop, the window reaches back from the last poll.
 */
export class QidoPolling implements Bridge {
  readonly name = 'qido';
  readonly intervalMs: number;

  constructor(
    private readonly archive: DicomWebClient,
    private readonly settings: Settings,
  ) {
    this.intervalMs = settings.bridgeInterval ?? 15_000;
  }

  async poll(stored: string | undefined): Promise<Arrivals> {
    const earlier = stored === undefined ? undefined : cursorSchema.parse(JSON.parse(stored));
    const day = Math.floor(Date.now() / DAY_MS) * DAY_MS;
    const first = Math.min(day, earlier?.day ?? day) - Math.ceil(this.settings.qidoLookback / DAY_MS) * DAY_MS;
    // No end date, so that neither a time zone nor a device's fast clock hides a study.
    const dates = [...daysFrom(first, day + DAY_MS).map(dicomDay), `${dicomDay(day + 2 * DAY_MS)}-`];

    const known = new Set(earlier?.seen);
    const seen: string[] = [];
    const studyUids: string[] = [];
    for await (const { studyUid, instances, filing } of radiographStudies(this.archive, dates)) {
      const count = instances ?? (await this.archive.studyInstances(studyUid)).length;
      const digest = createHash('sha256').update(`${studyUid} ${count} ${filing}`).digest('base64url').slice(0, 12);
      seen.push(digest);
      if (earlier && !known.has(digest)) studyUids.push(studyUid);
    }
    const cursor: z.infer<typeof cursorSchema> = { version: 1, day, seen: seen.sort() };
    return { studyUids, cursor: JSON.stringify(cursor), more: false };
  }
}
