import type { Call } from '@hilum/core';
import { stringify } from 'csv-stringify/sync';
import { groups } from 'd3-array';
import { digestOf } from '../digest.ts';
import type { Ledger } from '../ledger/ledger.ts';

const CELLS = { present: 1, absent: 0, uncertain: -1 };
/** A blank would be read as absent. */
const NOT_LABELLED = '?';
const STUDIES_AT_ONCE = 500;

interface Row {
  studyUid: string;
  sopInstanceUid: string;
  patientKey: string | null;
  finding: string;
  verdict: Call;
}

function cellOf(rows: Row[], finding: string): number | string {
  const verdicts = [...new Set(rows.filter((row) => row.finding === finding).map(({ verdict }) => verdict))];
  if (verdicts.length === 0) return NOT_LABELLED;
  return verdicts.length === 1 ? CELLS[verdicts[0]!] : CELLS.uncertain;
}

/** Readers' verdicts as a label table, in pieces. Where readers differ, the label is uncertain. */
export async function* labelTable(ledger: Ledger): AsyncGenerator<string> {
  const names = await ledger.rows<{ finding: string }>('SELECT DISTINCT finding FROM verdicts');
  const findings = names.map(({ finding }) => finding).sort();
  // Text that a spreadsheet would run is escaped; the number -1 is not.
  const cast = { number: (value: number) => ({ value: String(value), escape_formulas: false }) };
  const lines = (rows: unknown[][]): string => stringify(rows, { escape_formulas: true, cast });
  yield lines([['name', 'patient', ...findings]]);
  for (let after = ''; ;) {
    const rows = await ledger.rows<Row>(
      `SELECT "studyUid", "sopInstanceUid", "patientKey", finding, verdict FROM verdicts JOIN studies USING ("studyUid")
       WHERE "studyUid" IN (SELECT DISTINCT "studyUid" FROM verdicts WHERE "studyUid" > ? ORDER BY 1 LIMIT ${STUDIES_AT_ONCE})
       ORDER BY 1, 2`,
      [after],
    );
    if (rows.length === 0) return;
    yield lines(
      groups(rows, ({ sopInstanceUid }) => sopInstanceUid).map(([name, ofImage]) => {
        const { patientKey, studyUid } = ofImage[0]!;
        // The letter keeps a spreadsheet from reading the digest as a number.
        return [name, `p${patientKey ?? digestOf(studyUid)}`, ...findings.map((finding) => cellOf(ofImage, finding))];
      }),
    );
    after = rows.at(-1)!.studyUid;
  }
}
