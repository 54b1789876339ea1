import { describeWith } from '../support/outside.ts';
import { NEEDS } from '../support/servers.ts';
import { faultRun } from './support/fault-run.js';

const LIMIT_MS = 600_000;

describeWith(
  [...Object.values(NEEDS).flat(), 'kcat'],
  'the hospital set-up, with two orchestrators and two workers',
  () => {
    test(
      'loses no study and writes one report for each frontal, through every fault',
      async () => {
        const { problems, logs, reports, faults } = await faultRun({ count: 64 });
        expect({ problems, logs }).toEqual({ problems: [] });
        expect(reports).toBe(66);
        expect(Object.keys(faults)).toHaveLength(8);
      },
      LIMIT_MS,
    );
  },
);

test(
  'the embedded set-up loses no study and writes one report for each frontal, through kill -9',
  async () => {
    const { problems, logs, reports } = await faultRun({ count: 36, embedded: true });
    expect({ problems, logs }).toEqual({ problems: [] });
    expect(reports).toBe(37);
  },
  LIMIT_MS,
);
