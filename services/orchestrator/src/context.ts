import { DEFAULT_RULES, type TriageRule } from '@hilum/core';
import type { Runtime } from '@hilum/runtime';
import { Bells } from './flow/bell.ts';
import type { Ledger } from './ledger/ledger.ts';

/** What the flow of jobs and the API share. */
export class Context {
  readonly bells = new Bells();
  readonly rules: readonly TriageRule[];

  /** `channels` are where results are delivered. */
  constructor(
    readonly runtime: Runtime,
    readonly ledger: Ledger,
    readonly channels: readonly string[] = [],
  ) {
    this.rules = runtime.settings.rules ?? DEFAULT_RULES;
  }
}
