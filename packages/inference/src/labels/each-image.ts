import type { ReasonCode, Refused } from '@hilum/core';
import { inOrder } from '../pool/in-order.ts';
import type { LabelRow } from './label-row.ts';

const IMAGES_IN_FLIGHT = 64;

/** The images that were left out for one reason. `message` is the first one's. */
export interface Omission {
  status: Refused['status'];
  code: ReasonCode;
  count: number;
  message: string;
  images: string[];
}

/** Starts a display of progress over so many images. */
export type Progress = (total: number) => { advance: () => void; stop: () => void };

function isRefused(outcome: { status: string }): outcome is Refused {
  return outcome.status === 'skipped' || outcome.status === 'failed';
}

/** Gives each row's outcome to `keep`, in the table's order, and returns what was refused. */
export async function eachImage<Row extends Pick<LabelRow, 'name' | 'source'>, Outcome extends { status: string }>(
  rows: readonly Row[],
  work: (path: string) => Promise<Outcome>,
  keep: (row: Row, outcome: Exclude<Outcome, Refused>) => void,
  progress?: Progress,
): Promise<Omission[]> {
  const omissions = new Map<ReasonCode, Omission>();
  const outcomes = inOrder(rows, IMAGES_IN_FLIGHT, async ({ source }) =>
    typeof source === 'string' ? work(source) : source,
  );
  const shown = progress?.(rows.length);
  let done = 0;
  try {
    for await (const outcome of outcomes) {
      const row = rows[done++]!;
      if (isRefused(outcome)) {
        const { status, reason } = outcome;
        const omission = omissions.get(reason.code) ?? { status, ...reason, count: 0, images: [] };
        omission.count = omission.images.push(row.name);
        omissions.set(reason.code, omission);
      } else keep(row, outcome as Exclude<Outcome, Refused>);
      shown?.advance();
    }
  } finally {
    shown?.stop();
  }
  return [...omissions.values()];
}

export function describeOmission({ count, status, code, message, images }: Omission): string {
  return `${count} ${status} (${code})${count > 1 ? ', such as' : ':'} ${images[0]!}: ${message}`;
}

export function countOmitted(omissions: readonly Omission[]): number {
  return omissions.reduce((sum, { count }) => sum + count, 0);
}
