import * as z from 'zod';
import { triageRuleSchema } from './triage.ts';

/** An admin may do all that the others may. A sender may only announce studies. */
export const ROLES = ['admin', 'reader', 'sender'] as const;
export const roleSchema = z.enum(ROLES);

export const userSchema = z.object({ id: z.string(), name: z.string(), roles: z.array(roleSchema) });

/** Who is asking, and how this installation is set up. */
export const sessionSchema = z.object({
  user: userSchema,
  /** There is a sign-in to end, by a POST to /auth/sign-out. */
  signedIn: z.boolean(),
  /** Files may be sent to /api/uploads. */
  uploads: z.boolean(),
  shadow: z.boolean(),
  maxWaitMinutes: z.number(),
  rules: z.array(triageRuleSchema),
});

/** Every error of the API (RFC 9457). `detail` is written for a person. */
export const problemSchema = z.object({ status: z.int(), title: z.string(), detail: z.string() });

export type Role = z.infer<typeof roleSchema>;
export type User = z.infer<typeof userSchema>;
export type Session = z.infer<typeof sessionSchema>;
export type Problem = z.infer<typeof problemSchema>;
