import type { WorklistUpdate } from '@hilum/core';
import { pause } from '@hilum/runtime';
import { In } from 'typeorm';
import type { Context } from '../context.ts';
import { Studies } from '../ledger/tables.ts';
import { rowOf } from './row.ts';

/** A change is stamped before it commits, so each look reaches this far back. */
const OVERLAP_MS = 10_000;
/** For more than this at once, fetching the list afresh is less work. */
const MAX_ROWS = 500;
const LEAST_GAP_MS = 100;

type Listener = (update: WorklistUpdate) => void;

/** Follows the ledger itself, so that every orchestrator's changes reach every reader. */
export class Updates {
  private readonly listeners = new Set<Listener>();
  private revisions = new Map<string, number>();
  private lookedAt: number;

  constructor(private readonly context: Context) {
    this.lookedAt = context.ledger.now();
    context.bells.worklist.drive(context.runtime, 'live updates', async (signal) => {
      const now = context.ledger.now();
      if (this.listeners.size > 0) await this.look();
      this.lookedAt = now;
      await pause(LEAST_GAP_MS, signal);
      return false;
    });
  }

  /** Returns what ends the subscription. */
  subscribe(listener: Listener): () => void {
    this.listeners.add(listener);
    listener({ type: 'reset' });
    return () => this.listeners.delete(listener);
  }

  private async look(): Promise<void> {
    const { ledger } = this.context;
    const recent = await ledger.rows<{ studyUid: string; revision: number }>(
      `SELECT "studyUid", revision FROM studies WHERE "changedAt" > ? AND (lane = 'live' OR revision > 1)`,
      [this.lookedAt - OVERLAP_MS],
    );
    const changed = recent.filter(({ studyUid, revision }) => this.revisions.get(studyUid) !== revision);
    if (changed.length > 0) {
      const update = changed.length > MAX_ROWS ? { type: 'reset' as const } : await this.rowsOf(changed);
      for (const listener of this.listeners) listener(update);
    }
    this.revisions = new Map(recent.map(({ studyUid, revision }) => [studyUid, revision]));
  }

  private async rowsOf(changed: { studyUid: string }[]): Promise<WorklistUpdate> {
    const studyUid = In(changed.map((study) => study.studyUid));
    const studies = await this.context.ledger.use(({ manager }) => manager.findBy(Studies, { studyUid }));
    return { type: 'rows', rows: studies.map(rowOf) };
  }
}
