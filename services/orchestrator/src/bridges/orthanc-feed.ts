import { setTimeout as sleep } from 'node:timers/promises';
import { DicomWebError, selectImage, type DicomWebClient } from '@hilum/dicom';
import type { Settings } from '@hilum/runtime';
import * as z from 'zod';
import type { Arrivals, Bridge } from './bridge.ts';

const PAGE_SIZE = 200;
/** On the first poll, how far back to look for what has arrived since this process started. */
const FIRST_LOOK_BACK = 5000;
const SLOW_COMMIT_MS = 1000;

/** `Date` is UTC, as 20260302T091500. */
const changeSchema = z.object({ Seq: z.int(), ChangeType: z.string(), ID: z.string(), Date: z.string() });
const feedSchema = z.object({ Changes: z.array(changeSchema), Done: z.boolean(), Last: z.int() });
const seriesSchema = z.object({
  ID: z.string(),
  ParentStudy: z.string(),
  Instances: z.array(z.string()),
  MainDicomTags: z.object({ Modality: z.string().optional(), Manufacturer: z.string().optional() }),
});
const studySchema = z.object({ MainDicomTags: z.object({ StudyInstanceUID: z.string() }) });

const cursorSchema = z.object({
  version: z.literal(1),
  seq: z.int(),
  /** Of the change at `seq`. */
  date: z.string(),
  /** Changes up to `seq` that are older than `date` are history, and are passed over. */
  history: z.object({ seq: z.int(), date: z.string() }).optional(),
});

type Change = z.infer<typeof changeSchema>;
type Feed = z.infer<typeof feedSchema>;
type Cursor = z.infer<typeof cursorSchema>;

/** Follows NewInstance, since StableStudy comes a minute late by default, and never if Orthanc restarts meanwhile. */
export class OrthancFeed implements Bridge {
  readonly name = 'orthanc';
  readonly intervalMs: number;
  private readonly root: string;
  private readonly startedAt = new Date().toISOString().replace(/[-:]|\..*/g, '');

  constructor(
    private readonly archive: DicomWebClient,
    { bridgeInterval, orthancUrl }: Settings,
  ) {
    this.intervalMs = bridgeInterval ?? 1000;
    this.root = orthancUrl?.replace(/\/+$/, '') ?? '..';
  }

  async poll(stored: string | undefined): Promise<Arrivals> {
    if (stored === undefined) return this.startFrom(this.startedAt, FIRST_LOOK_BACK);
    const { seq, date, history } = cursorSchema.parse(JSON.parse(stored));
    // The last change is read again, to see that this is still the same feed.
    const { Changes, Done, Last } = await this.pageFrom(seq);
    const replaced = Changes.some((change) => change.Seq === seq && change.Date !== date);
    if (date !== '' && (replaced || (Changes.length === 0 && Last < seq))) return this.startFrom(date, Infinity);

    const fresh = Changes.filter(({ Seq }) => Seq > seq);
    const last = fresh.at(-1);
    if (!last) return { studyUids: [], cursor: stored, more: false };
    const isHistory = (change: Change): boolean => !!history && change.Seq <= history.seq && change.Date < history.date;
    const cursor: Cursor = { version: 1, seq: last.Seq, date: last.Date, history };
    const studyUids = await this.studiesIn(fresh.filter((change) => !isHistory(change)));
    return { studyUids, cursor: JSON.stringify(cursor), more: !Done };
  }

  /** On the first poll, and after Orthanc's index has been restored or rebuilt, which numbers the changes afresh. */
  private async startFrom(date: string, lookBack: number): Promise<Arrivals> {
    const { Last } = await this.feed('last');
    const cursor: Cursor = { version: 1, seq: Math.max(0, Last - lookBack), date: '', history: { seq: Last, date } };
    return { studyUids: [], cursor: JSON.stringify(cursor), more: true };
  }

  private async studiesIn(changes: Change[]): Promise<string[]> {
    const idsOf = (type: string): Set<string> =>
      new Set(changes.filter(({ ChangeType }) => ChangeType === type).map(({ ID }) => ID));
    const [instances, newSeries, studies] = [idsOf('NewInstance'), idsOf('NewSeries'), new Set<string>()];
    const consider = async (path: string): Promise<void> => {
      const series = await this.resource(path, seriesSchema);
      if (!series) return;
      for (const sibling of series.Instances) instances.delete(sibling);
      const code = selectImage(series.MainDicomTags)?.code;
      // A reader's note on an old study must not bring it back as new.
      if (code === 'own-output' || code === 'no-pixels') return;
      // A CT is announced once, and not again for every few slices.
      if (code === 'other-modality' && !newSeries.has(series.ID)) return;
      studies.add(series.ParentStudy);
    };
    for (const id of newSeries) await consider(`series/${encodeURIComponent(id)}`);
    for (const id of instances) await consider(`instances/${encodeURIComponent(id)}/series`);

    const uids: string[] = [];
    for (const id of studies) {
      const study = await this.resource(`studies/${encodeURIComponent(id)}`, studySchema);
      if (study) uids.push(study.MainDicomTags.StudyInstanceUID);
    }
    return uids;
  }

  /**
   * An index with several writers may commit its changes out of order, so a gap near the end is given time to fill.
   * Most gaps are of what has been deleted, and stay.
   */
  private async pageFrom(seq: number): Promise<Feed> {
    const query = `since=${Math.max(0, seq - 1)}&limit=${PAGE_SIZE}`;
    const page = await this.feed(query);
    const fresh = page.Changes.filter(({ Seq }) => Seq > seq);
    const end = fresh.at(-1)?.Seq ?? seq;
    if (!page.Done || fresh.length === end - seq) return page;
    await sleep(SLOW_COMMIT_MS);
    const again = await this.feed(query);
    return { ...again, Changes: again.Changes.filter(({ Seq }) => Seq <= end), Done: false };
  }

  private async feed(query: string): Promise<Feed> {
    const feed = await this.resource(`changes?${query}`, feedSchema);
    if (!feed) throw new Error("Orthanc's change feed is not there. Check HILUM_ORTHANC_URL and HILUM_BRIDGE.");
    return feed;
  }

  /** Undefined if it has been deleted since. */
  private async resource<T>(path: string, schema: z.ZodType<T>): Promise<T | undefined> {
    try {
      const { data } = schema.safeParse(await this.archive.getJson(`${this.root}/${path}`));
      if (data === undefined) throw new Error('The archive did not answer as Orthanc does. Check HILUM_ORTHANC_URL.');
      return data;
    } catch (error) {
      if (error instanceof DicomWebError && error.notFound) return undefined;
      throw error;
    }
  }
}
