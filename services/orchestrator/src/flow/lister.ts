import { messageOf, type Lane, type Reason, type Refused, type StudyDetails } from '@hilum/core';
import type { DicomWebClient } from '@hilum/dicom';
import { DAY_MS, dicomDay } from '../days.ts';
import { digestOf } from '../digest.ts';
import type { Context } from '../context.ts';
import type { Session } from '../ledger/ledger.ts';
import { Images, type ImageRecord, type StudyRecord } from '../ledger/tables.ts';
import { imageTallies } from '../monitoring/tallies.ts';
import { sendAgain } from './jobs.ts';
import { NO_SETBACKS, setBack } from './setbacks.ts';
import { changeStudy, reopen, type Change } from './study-change.ts';
import { isNoRadiograph, listStudy, type ListedImage, type Listing } from './study-listing.ts';

const AT_ONCE = { live: 8, backfill: 2 };
const CLAIM_MS = 30_000;
/** An announcement may come before the archive has indexed its study. */
const NOT_FOUND_PATIENCE_MS = 10 * 60_000;
const NOT_FOUND: Reason = { code: 'archive-error', message: 'The archive has no images of this study.' };
const GONE: Refused = {
  status: 'skipped',
  reason: { code: 'other-patient', message: 'The image was filed under another patient, and has left this study.' },
};

interface Claim {
  studyUid: string;
  arrivals: number;
  /** In JSON. */
  details: string | null;
}

/** Leaves out our own results, and all but one object of each series that holds no radiographs, such as a CT's. */
function newImages(listed: ListedImage[], known: ImageRecord[]): ListedImage[] {
  const instances = new Set(known.map(({ sopInstanceUid }) => sopInstanceUid));
  const series = new Set(known.map(({ seriesUid }) => seriesUid));
  const sources = listed.filter(({ refusal }) => refusal?.reason.code !== 'own-output');
  if (sources.length === 0 && known.length === 0) return listed.slice(0, 1);
  return sources.filter(({ sopInstanceUid, seriesUid, refusal }) => {
    const repeats = series.has(seriesUid) && isNoRadiograph(refusal?.reason);
    if (repeats || instances.has(sopInstanceUid)) return false;
    instances.add(sopInstanceUid);
    series.add(seriesUid);
    return true;
  });
}

function recordOf({ refusal, ...image }: ListedImage, { studyUid, lane }: StudyRecord, now: number): ImageRecord {
  return {
    ...image,
    ...NO_SETBACKS,
    studyUid,
    lane,
    status: refusal?.status ?? 'pending',
    createdAt: now,
    finishedAt: refusal ? now : null,
    dueAt: refusal ? null : now,
    attempt: 0,
    retriedAfter: 0,
    silences: 0,
    reason: refusal?.reason ?? null,
    report: null,
    analysis: null,
  };
}

function describe(study: StudyRecord, details: StudyDetails): void {
  if (JSON.stringify(details) === JSON.stringify(study.details)) return;
  const { patient, studyDate = '', studyTime = '' } = details;
  const taken = /^\d{8}$/.test(studyDate) ? studyDate + studyTime : new Date(study.arrivedAt).toISOString();
  study.details = details;
  study.takenAt = taken.replace(/\D/g, '').slice(0, 14).padEnd(14, '0');
  // Sites reuse IDs such as "UNKNOWN", and another patient's prior is worse than none.
  study.patientKey = patient.id ? digestOf(patient.issuer, patient.id, patient.birthDate ?? patient.name) : null;
}

/** No finding stays under a patient whose image it is not. An image that the archive has put right is taken up again. */
function followPatient({ study, images, now }: Change, listing: Listing): void {
  const [was, is] = [study.details, listing.details].map((details) => details?.patient.id?.trim());
  const listed = new Map(listing.images.map((image) => [image.sopInstanceUid, image]));
  for (const image of images) {
    const current = listed.get(image.sopInstanceUid);
    const wasStray = image.reason?.code === 'other-patient';
    const gone = !current && (wasStray || (was && is && was !== is));
    const refusal = gone ? GONE : current?.refusal;
    if (refusal && (wasStray || refusal.reason.code === 'other-patient')) {
      Object.assign(image, refusal, { analysis: null, report: null, dueAt: null, finishedAt: image.finishedAt ?? now });
    } else if (wasStray) {
      sendAgain(image, now);
      reopen(study);
    }
  }
}

/** An archive that fetches priors from long-term storage announces them as it does new studies. */
function isPrior({ studyDate = '' }: StudyDetails, priorAge: number | undefined, now: number): boolean {
  // An earlier date is a placeholder, or a clock that was never set.
  if (priorAge === undefined || !/^(199|2\d\d)\d{5}$/.test(studyDate)) return false;
  // The date is in the site's own time, which may be a day behind.
  return studyDate < dicomDay(now - priorAge - DAY_MS);
}

async function recordListing(change: Change, listing: Listing, priorAge: number | undefined): Promise<void> {
  const { session, study, images, tallies, now } = change;
  followPatient(change, listing);
  describe(study, listing.details);
  const fresh = newImages(listing.images, images);
  if (isPrior(listing.details, priorAge, now) && (images.length === 0 || study.lane === 'backfill')) {
    Object.assign(study, { lane: 'backfill', unread: false });
  } else if (images.length > 0 && fresh.some(({ refusal }) => refusal?.status !== 'skipped')) {
    // A late image is one that no reader has seen, even in a study that was back-filled.
    if (study.lane === 'backfill') Object.assign(study, { lane: 'live', arrivedAt: now });
    // The study's result waits for all its images, so none may wait behind back-fill.
    for (const image of images) image.lane = 'live';
    reopen(study);
  }
  const records = fresh.map((image) => recordOf(image, study, now));
  for (let start = 0; start < records.length; start += 500) {
    await session.manager.insert(Images, records.slice(start, start + 500));
  }
  images.push(...records);
  tallies.push(...records.flatMap((image) => imageTallies(study, image)));
}

async function list(context: Context, archive: DicomWebClient, { studyUid, arrivals, details }: Claim): Promise<void> {
  const known = JSON.parse(details ?? 'null') as StudyDetails | null;
  const { settings, log } = context.runtime;
  let listing: Listing | undefined;
  let fault: Reason | undefined;
  try {
    listing = await listStudy(archive, studyUid, { minAgeYears: settings.minAge }, known?.patient.id);
  } catch (error) {
    fault = { code: 'archive-error', message: messageOf(error) };
    log.warn({ studyUid, cause: fault.message }, 'A study could not be listed');
  }
  await changeStudy(context, studyUid, async (change) => {
    const { study, images, now } = change;
    if (listing) await recordListing(change, listing, settings.priorAge);
    // A later listing has done the job.
    else if (study.listAt === null) return;

    if (listing || (!fault && images.length > 0)) {
      Object.assign(study, NO_SETBACKS, { listAt: null, listingFault: null });
    } else {
      const patience = Math.min(settings.giveUpAfter, fault ? Infinity : NOT_FOUND_PATIENCE_MS);
      const { retryAt, ...setbacks } = setBack(study, patience, now);
      Object.assign(study, retryAt ? setbacks : NO_SETBACKS, { listAt: retryAt, listingFault: fault ?? NOT_FOUND });
    }
    if (study.arrivals !== arrivals) study.listAt = now;
  });
  context.bells.jobs.ring();
}

/** Back-fill lists studies only as fast as the workers take their images. */
async function backfillIsAhead(session: Session, window: number): Promise<boolean> {
  const sql = `SELECT 1 FROM images WHERE lane = 'backfill' AND "dueAt" IS NOT NULL LIMIT 1 OFFSET ?`;
  return (await session.rows(sql, [8 * window])).length > 0;
}

/** Asks the archive what each announced study holds, and records a job for each new frontal chest. */
export function startLister(context: Context, archive: DicomWebClient, lane: Lane): void {
  const { runtime, ledger, bells } = context;
  const running = new Set<Promise<void>>();
  runtime.onStop(`${lane} listings`, () => Promise.all(running));

  const claim = (session: Session, most: number): Promise<Claim[]> =>
    session.claim<Claim>(
      {
        table: 'studies',
        key: '"studyUid"',
        choose: 'WHERE lane = ? AND "listAt" <= ? ORDER BY "listAt" LIMIT ?',
        set: '"listAt" = ?',
        give: '"studyUid", arrivals, details',
      },
      [lane, ledger.now(), most, ledger.now() + Math.min(CLAIM_MS, runtime.settings.resendAfter)],
    );

  const bell = lane === 'live' ? bells.listing : bells.backfill;
  bell.drive(runtime, `${lane} lister`, async () => {
    const room = AT_ONCE[lane] - running.size;
    if (room === 0) return false;
    const claims = await ledger.use(async (session) =>
      lane === 'backfill' && (await backfillIsAhead(session, runtime.settings.backfillWindow))
        ? []
        : claim(session, room),
    );
    for (const each of claims) {
      const work = list(context, archive, each)
        .catch((error: unknown) => {
          runtime.log.warn({ studyUid: each.studyUid, cause: messageOf(error) }, 'A listing will be made again');
        })
        .finally(() => {
          running.delete(work);
          bell.ring();
        });
      running.add(work);
    }
    return false;
  });
}
