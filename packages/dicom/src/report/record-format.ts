export const MANUFACTURER = 'Hilum';
export const PRIVATE_SCHEME = '99HILUM';

/** The container of the records. Its children's codes end in the format's version. */
export const RECORDS = 'RECORDS';
export const ANALYSIS_RECORD = 'ANALYSIS-1';
export const FINDING_RECORD = 'FINDING-1';
export const HEAT_MAP_RECORD = 'HEATMAP-1';

/** JSON in printable ASCII without backslashes, which no archive's change of character set or splitting can harm. */
export function encodeRecord(record: object): string {
  return JSON.stringify(record).replace(/[^ -~]|[%\\]/gu, encodeURIComponent);
}

export function decodeRecord(text: string): object {
  return JSON.parse(decodeURIComponent(text)) as object;
}
