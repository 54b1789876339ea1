import * as z from 'zod';
import { CALLS, PRIORITIES, prioritySchema, probabilitySchema } from './analysis.ts';
import type { Analysis, Finding, Priority } from './analysis.ts';
import { findingKey } from './vocabulary.ts';

export const triageRuleSchema = z.strictObject({
  finding: z.string(),
  priority: prioritySchema,
  /** The rule holds only from this probability up. */
  minProbability: probabilitySchema.optional(),
});

export type TriageRule = z.infer<typeof triageRuleSchema>;
type Called = Pick<Finding, 'name' | 'call' | 'probability'>;

export const DEFAULT_RULES: readonly TriageRule[] = [
  { finding: 'Pneumothorax', priority: 'critical' },
  ...['Consolidation', 'Edema', 'Effusion', 'Mass', 'Pneumonia'].map((finding) => ({
    finding,
    priority: 'urgent' as const,
  })),
];

/** Sorts the most urgent first. */
export function comparePriority(a: Priority, b: Priority): number {
  return PRIORITIES.indexOf(a) - PRIORITIES.indexOf(b);
}

export function mostUrgent(priorities: readonly Priority[]): Priority {
  return PRIORITIES.find((priority) => priorities.includes(priority)) ?? 'routine';
}

function priorityIfPresent({ name, probability }: Called, rules: readonly TriageRule[]): Priority {
  const key = findingKey(name);
  const matching = rules.filter(
    (rule) => findingKey(rule.finding) === key && probability >= (rule.minProbability ?? 0),
  );
  return mostUrgent(matching.map(({ priority }) => priority));
}

/** An uncertain call ranks one step lower, so doubt about a critical finding still ranks above routine. */
export function priorityOf(finding: Called, rules: readonly TriageRule[]): Priority {
  if (finding.call === 'absent') return 'routine';
  const priority = priorityIfPresent(finding, rules);
  if (finding.call === 'present') return priority;
  return priority === 'critical' ? 'urgent' : 'routine';
}

export function triage(
  findings: readonly Called[],
  unfamiliar: boolean,
  rules: readonly TriageRule[],
): Pick<Analysis, 'priority' | 'uncertain'> {
  const priority = mostUrgent(findings.map((finding) => priorityOf(finding, rules)));
  const couldRise = findings.some(
    (finding) => finding.call === 'uncertain' && comparePriority(priorityIfPresent(finding, rules), priority) < 0,
  );
  return { priority, uncertain: unfamiliar || couldRise };
}

/** The order in which a reader should see findings: by what is at stake if each is there, then call, then probability. */
export function byImportance<T extends Called>(findings: readonly T[], rules = DEFAULT_RULES): T[] {
  const stake = (finding: T): Priority => (finding.call === 'absent' ? 'routine' : priorityIfPresent(finding, rules));
  return findings.toSorted(
    (a, b) =>
      comparePriority(stake(a), stake(b)) ||
      CALLS.indexOf(a.call) - CALLS.indexOf(b.call) ||
      b.probability - a.probability,
  );
}
