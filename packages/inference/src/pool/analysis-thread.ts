import { refusedBy, triage, type Analysis, type Refused } from '@hilum/core';
import { ownedMemory, release, writeReport, writeSecondaryCapture, type GreyImage } from '@hilum/dicom';
import { move, transferableSymbol, valueSymbol, workerData } from 'piscina';
import { withInput, type Input, type OpenedInput } from '../input/input.ts';
import { Model } from '../model/model.ts';
import type { Reading } from '../model/reading.ts';
import { pngOf, renderOverlay } from '../overlay/overlay.ts';
import { prepare as prepareImage } from '../preprocess/prepare.ts';
import type {
  Analysed,
  AnalysisOutcome,
  PreparationOutcome,
  Products,
  ReadingOutcome,
  ThreadSettings,
} from './tasks.ts';

const OVERLAY_WIDTH = 1024;
/** About the size of the picture that was analysed, so that a capture needs no second decode and little of the archive. */
const CAPTURE_WIDTH = 640;

const { pack, remote, rules, policyDigest, selection } = workerData as ThreadSettings;
const openCnn = remote ? (await import('../runtime/remote.ts')).remoteGraphs() : undefined;
const model = pack && (await Model.open(pack, openCnn));

async function orRefused<T>(input: Input, work: (opened: OpenedInput) => Promise<T>): Promise<T | Refused> {
  try {
    return await withInput(input, selection, work);
  } catch (error) {
    return refusedBy(error);
  } finally {
    if (typeof input !== 'string') release([input]);
  }
}

async function readingOf(image: GreyImage, located: 'all' | 'flagged'): Promise<Reading> {
  if (!model) throw new Error('This pool was opened without a pack.');
  return model.read(prepareImage(image), located);
}

function analysisOf({ findings, unfamiliar, correction, image }: Reading): Analysis {
  const { manifest, digest } = pack!;
  return {
    ...triage(findings, unfamiliar, rules),
    unfamiliar,
    ...(correction && { correction }),
    image,
    pack: { name: manifest.name, version: manifest.version, digest },
    policyDigest,
    findings,
  };
}

/** Lets the pool see that the pack opens. */
export function ready(): true {
  return true;
}

export function prepare(input: Input): Promise<PreparationOutcome> {
  return orRefused(input, async (opened) => ({
    status: 'prepared' as const,
    pixels: prepareImage(await opened.decode()).pixels,
  }));
}

export function read(input: Input): Promise<ReadingOutcome> {
  return orRefused(input, async (opened) => ({
    status: 'analysed' as const,
    reading: await readingOf(await opened.decode(), 'all'),
  }));
}

function outcomeOf({ input, report, overlay }: Products & { input: Input }): Promise<AnalysisOutcome> {
  return orRefused(input, async (opened) => {
    const { source } = opened;
    const image = await opened.decode();
    const analysis = analysisOf(await readingOf(image, 'flagged'));
    const result: Analysed = { status: 'analysed', analysis, source };
    if (report && source) result.report = writeReport(analysis, source, report);

    if (report?.capture && source && analysis.findings.some(({ call }) => call !== 'absent')) {
      result.capture = writeSecondaryCapture(
        await renderOverlay(image, analysis, rules, CAPTURE_WIDTH),
        analysis,
        source,
        report,
      );
    }
    if (overlay) {
      const sharper = await opened.decode({ minSide: 0.75 * OVERLAY_WIDTH });
      result.overlay = await pngOf(await renderOverlay(sharper, analysis, rules, OVERLAY_WIDTH));
    }
    return result;
  });
}

/** Gives an `AnalysisOutcome`, whose capture is handed over and not copied. */
export async function analyse(task: Products & { input: Input }): Promise<unknown> {
  const outcome = await outcomeOf(task);
  const moved = ownedMemory([outcome.status === 'analysed' ? outcome.capture?.bytes : undefined]);
  return move({ [transferableSymbol]: moved, [valueSymbol]: outcome });
}

export default ready;
