export function isTrainingSplit(split: string): boolean {
  return split.startsWith('train');
}

export function isTuningSplit(split: string): boolean {
  return /^(tun|val|dev|calib)/.test(split);
}

export function isTestSplit(split: string): boolean {
  return /test|h[eo]ld.?out/.test(split);
}

/** The splits that pass the first test that any of them passes. */
export function preferredSplits(splits: string[], ...tests: ((split: string) => boolean)[]): string[] {
  return tests.map((test) => splits.filter(test)).find((chosen) => chosen.length > 0) ?? [];
}
