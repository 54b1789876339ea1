import { timeSchema, uidSchema, type User } from '@hilum/core';
import { LessThan } from 'typeorm';
import * as z from 'zod';
import type { Ledger, Session } from '../ledger/ledger.ts';
import { Audit } from '../ledger/tables.ts';
import { isoTime } from '../worklist/row.ts';

/** Opening a study takes dozens of requests, and the list is fetched all day. */
const SAME_LOOK_MS = 5 * 60_000;

export interface Action {
  action: string;
  /** Absent for Hilum's own steps. */
  user?: User;
  studyUid?: string;
  detail?: string;
}

export const auditQuerySchema = z.strictObject({
  studyUid: uidSchema.optional(),
  userId: z
    .string()
    .max(300)
    .regex(/^\P{Cc}*$/u)
    .optional(),
  limit: z.coerce.number().int().min(1).max(1000).default(100),
  after: z.coerce.number().int().positive().optional(),
});

export const auditPageSchema = z.object({
  entries: z.array(
    z.object({
      at: timeSchema,
      action: z.string(),
      userId: z.string().nullable(),
      userName: z.string().nullable(),
      studyUid: z.string().nullable(),
      detail: z.string().nullable(),
    }),
  ),
  next: z.int().optional(),
});

/** A change is recorded in its own transaction. */
export async function recordAction(session: Session, { action, user, studyUid, detail }: Action): Promise<void> {
  await session.insert('audit (at, action, "userId", "userName", "studyUid", detail)', [
    [session.now(), action, user?.id ?? null, user?.name ?? null, studyUid ?? null, detail ?? null],
  ]);
}

export class AuditTrail {
  private readonly looks = new Map<string, Promise<void>>();
  private since = Date.now();

  constructor(private readonly ledger: Ledger) {}

  record(action: Action): Promise<void> {
    return this.ledger.use((session) => recordAction(session, action));
  }

  /** Records a look before it is answered, and the same look at most once in five minutes. */
  saw(action: Action): Promise<void> {
    if (Date.now() - this.since > SAME_LOOK_MS) {
      this.looks.clear();
      this.since = Date.now();
    }
    const key = JSON.stringify(action);
    const recorded =
      this.looks.get(key) ??
      this.record(action).catch((error: unknown) => {
        this.looks.delete(key);
        throw error;
      });
    this.looks.set(key, recorded);
    return recorded;
  }

  /** Newest first. */
  async page({ limit, after, ...filters }: z.infer<typeof auditQuerySchema>): Promise<z.infer<typeof auditPageSchema>> {
    const where = { ...filters, ...(after && { id: LessThan(after) }) };
    const records = await this.ledger.use(({ manager }) =>
      manager.find(Audit, { where, order: { id: 'DESC' }, take: limit + 1 }),
    );
    return {
      entries: records.slice(0, limit).map(({ at, action, userId, userName, studyUid, detail }) => ({
        at: isoTime(at),
        action,
        userId,
        userName,
        studyUid,
        detail,
      })),
      next: records.length > limit ? records[limit - 1]!.id : undefined,
    };
  }
}
