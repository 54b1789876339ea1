import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';

const TICK_MS = 1000 / Number(execFileSync('getconf', ['CLK_TCK']));
export const row = (...cells) => console.log(`| ${cells.join(' | ')} |`);
export const heading = (...cells) => [cells, cells.map(() => '---')].forEach((each) => row(...each));

/** User and system time; with `at` 13, of the children that have ended. */
export function cpuMs(pid, at = 11) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return TICK_MS * (Number(fields[at]) + Number(fields[at + 1]));
}

/** Resident now, or with `VmHWM` at the peak. */
export function megabytes(pid, field = 'VmRSS') {
  return Math.round(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024);
}
