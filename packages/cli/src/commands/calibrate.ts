import { findingLabel, probabilityLabel, UsageError } from '@hilum/core';
import { AnalysisPool } from '@hilum/inference';
import { calibratePack, type Calibration, type CalibrationOptions } from '@hilum/inference/calibration';
import { percent, type ThresholdPolicy } from '@hilum/inference/calibration';
import { describeOmission, numberOf } from '@hilum/inference/labels';
import { progressBar } from '../terminal/progress.ts';
import { headed, printable } from '../terminal/text.ts';
import { siteOptions } from './site.ts';

interface Options extends Omit<CalibrationOptions, 'policy' | 'floor' | 'band' | 'progress'> {
  pack?: string;
  threads?: number;
  threshold: string;
  floor?: string;
  band: string;
}

/** A miss counts for more than a false alert, though not so much that most of the list is urgent. */
const DEFAULT_BETA = 1.5;
const WIDEST_BAND = 0.5;

function shareOf(text: string): number {
  return text.endsWith('%') ? numberOf(text.slice(0, -1).trim()) / 100 : numberOf(text);
}

function policyOf(text: string): ThresholdPolicy {
  const [, kind, value] = /^([a-z-]+)(?:[=:](.*))?$/.exec(text.toLowerCase()) ?? [];
  const [beta, target] = [value === undefined ? DEFAULT_BETA : numberOf(value), shareOf(value ?? '')];
  if (kind === 'mean' && value === undefined) return { kind };
  if (kind === 'f-score' && beta > 0) return { kind, beta };
  if (kind === 'sensitivity' && target > 0 && target <= 1) return { kind, target };
  if (kind === 'alert-rate' && target > 0 && target < 1) return { kind, target };
  throw new UsageError(
    '--threshold takes a policy such as f-score, f-score=2, mean, sensitivity=90% or alert-rate=5%.',
  );
}

function findingsTable({ manifest, calls }: Calibration): string {
  const headings = [
    'FINDING',
    'POSITIVES',
    'THRESHOLD',
    'UNCERTAIN BAND',
    'PRESENT',
    'UNCERTAIN',
    'SENSITIVITY',
    'PRECISION',
  ];
  const rows = manifest.findings.map(({ name, threshold, band }) => {
    const fitted = calls[name];
    const limits = [probabilityLabel(threshold), `${probabilityLabel(band.low)} to ${probabilityLabel(band.high)}`];
    const label = printable(findingLabel(name));
    if (!fitted) return [label, 'not refitted', ...limits];
    return [
      label,
      String(fitted.positives),
      ...limits,
      percent(fitted.presentShare),
      percent(fitted.uncertainShare),
      `${percent(fitted.sensitivity)} (${percent(fitted.sensitivityWithUncertain)})`,
      percent(fitted.precision),
    ];
  });
  return headed(headings, rows);
}

export async function calibrateCommand(path: string, { pack, threads, threshold, ...options }: Options): Promise<void> {
  const policy = policyOf(threshold);
  const band = shareOf(options.band);
  if (!(band >= 0 && band <= WIDEST_BAND))
    throw new UsageError('--band takes a share from 0 to 50%, such as 10% or 0.1.');
  // A floor would break the promise of a sensitivity or an alert rate.
  const floor = shareOf(options.floor ?? (policy.kind === 'f-score' ? '10%' : '0'));
  if (!(floor >= 0 && floor < 1)) throw new UsageError('--floor takes a probability under 100%, such as 10% or 0.1.');
  const pool = await AnalysisPool.open({ pack: pack ?? (await siteOptions()).pack, threads });
  const calibration = await calibratePack(pool, path, {
    ...options,
    policy,
    floor,
    band,
    progress: progressBar,
  }).finally(() => pool.close());
  const { manifest, images, omitted, notes } = calibration;
  const lines = [
    'In brackets: with the uncertain calls. These figures come from the fitted images, so evaluate on others.',
    ...omitted.map(describeOmission),
    ...notes,
    `Wrote ${manifest.name} ${manifest.version} to ${options.out}, fitted to ${images} images.`,
  ];
  console.log(`${findingsTable(calibration)}\n\n${lines.map(printable).join('\n')}`);
}
