import { byImportance, comparePriority, DEFAULT_RULES, findingLabel, PRIORITIES, priorityOf } from '@hilum/core';
import { probabilityLabel, RESEARCH_NOTICE, spreadLabel, type Finding, type TriageRule } from '@hilum/core';
import { headed, printable, styled } from '../terminal/text.ts';
import type { AnalysedFile, FileResult } from './analyze.ts';

const COLOURS = { critical: 'red', urgent: 'yellow', routine: 'reset', failed: 'red', skipped: 'dim' } as const;
const MOST_LISTED = 4;

/** All that the table keeps of a result, so that a long run stays small. */
export interface Row {
  standing: keyof typeof COLOURS;
  /** Orders rows of one standing, highest first. */
  weight: number;
  cells: string[];
}

function nameOf({ name }: Finding): string {
  return printable(findingLabel(name));
}

function summaryOf({ findings, unfamiliar, correction }: AnalysedFile, rules: readonly TriageRule[]): string {
  const flagged = byImportance(findings, rules).filter(({ call }) => call !== 'absent');
  const listed = flagged
    .slice(0, MOST_LISTED)
    .map(
      (finding) =>
        `${nameOf(finding)} ${probabilityLabel(finding.probability)}${finding.call === 'uncertain' ? '?' : ''}`,
    );
  if (flagged.length > MOST_LISTED) listed.push(`${flagged.length - MOST_LISTED} more`);
  return [
    listed.join(', ') || 'nothing flagged',
    ...(unfamiliar ? ['unfamiliar image'] : []),
    ...(correction?.quarterTurns ? ['turned upright'] : []),
    ...(correction?.inverted ? ['polarity corrected'] : []),
  ].join('; ');
}

export function rowOf(result: FileResult, rules = DEFAULT_RULES): Row {
  const file = printable(result.file);
  if (result.status !== 'analysed') {
    const { status, reason } = result;
    const cells = [styled(COLOURS[status], status), file, `${printable(reason.message)} (${reason.code})`];
    return { standing: status, weight: 0, cells };
  }
  const { priority, uncertain, findings } = result;
  const behind = findings.filter((finding) => comparePriority(priorityOf(finding, rules), priority) === 0);
  const doubtFirst = priority === 'routine' && uncertain ? 1 : 0;
  return {
    standing: priority,
    weight: doubtFirst + Math.max(0, ...behind.map(({ probability }) => probability)),
    cells: [styled(COLOURS[priority], priority + (uncertain ? '?' : '')), file, summaryOf(result, rules)],
  };
}

/** Every finding of one image. */
export function findingsTable({ findings }: AnalysedFile, rules = DEFAULT_RULES): string {
  const rows = byImportance(findings, rules).map((finding) => {
    const { call, probability, std, band, region } = finding;
    const cells = [
      nameOf(finding),
      call,
      `${probabilityLabel(probability).padStart(5)} ${spreadLabel(std)}`,
      `${probabilityLabel(band.low)} to ${probabilityLabel(band.high)}`,
      region ? `${region.width} × ${region.height} at ${region.x}, ${region.y}` : '',
    ];
    return call === 'absent' ? cells.map((cell) => styled('dim', cell)) : cells;
  });
  return headed(['FINDING', 'CALL', 'PROBABILITY', 'UNCERTAIN BAND', 'REGION'], rows);
}

const STANDINGS = [...PRIORITIES, 'failed', 'skipped'] as const;

export function filesTable(rows: readonly Row[]): string {
  const sorted = rows.toSorted(
    (a, b) => STANDINGS.indexOf(a.standing) - STANDINGS.indexOf(b.standing) || b.weight - a.weight,
  );
  return headed(
    ['PRIORITY', 'FILE', 'FINDINGS'],
    sorted.map(({ cells }) => cells),
  );
}

export function footer(rows: readonly Row[]): string {
  const counts = STANDINGS.map((standing) => ({
    standing,
    count: rows.filter((row) => row.standing === standing).length,
  }))
    .filter(({ count }) => count > 0)
    .map(({ standing, count }) => `${count} ${standing}`);
  return `${counts.join(', ')}. A question mark means uncertain.\n${styled('dim', RESEARCH_NOTICE)}`;
}
