import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

const run = promisify(execFile);

/** As another system would: one message for each line. It waits for a broker that is restarting. */
export async function produce({ broker }, topic, lines, codec = 'none') {
  const running = run('kcat', [
    '-P',
    '-E',
    '-b',
    broker,
    '-t',
    `hilum.${topic}`,
    '-z',
    codec,
    '-X',
    'sticky.partitioning.linger.ms=0',
  ]);
  running.child.stdin.end(lines.map((line) => `${line}\n`).join(''));
  await running;
}

export async function consume({ broker }, topic) {
  const { stdout } = await run('kcat', ['-C', '-e', '-q', '-b', broker, '-t', `hilum.${topic}`], {
    maxBuffer: 2 ** 28,
  });
  return stdout.split('\n').filter(Boolean);
}

export const arrival = (studyUid) => JSON.stringify({ version: 1, studyUid });
