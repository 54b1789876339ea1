import type { Progress } from '@hilum/inference/labels';

const SHOWN_AFTER_MS = 1000;

/** A bar on standard error, which appears only on a terminal and only once the run has proved long. */
export function progressBar(total: number): ReturnType<Progress> {
  let done = 0;
  let stopped = false;
  let bar: { update: (value: number) => void; stop: () => void } | undefined;
  const show = async (): Promise<void> => {
    const { default: cliProgress } = await import('cli-progress');
    if (stopped) return;
    const format = '{bar} {value} of {total}, {eta_formatted} left';
    const shown = new cliProgress.SingleBar(
      { format, clearOnComplete: true, etaBuffer: 200, linewrap: true },
      cliProgress.Presets.shades_classic,
    );
    shown.start(total, done);
    bar = shown;
  };
  const timer = process.stderr.isTTY ? setTimeout(() => void show(), SHOWN_AFTER_MS) : undefined;
  return {
    advance: () => {
      done++;
      bar?.update(done);
    },
    stop: () => {
      stopped = true;
      clearTimeout(timer);
      bar?.stop();
    },
  };
}
