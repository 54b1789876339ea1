import { DEFAULT_RULES, mean, PRIORITIES, triage, type Priority } from '@hilum/core';
import type { Cohort } from './cohort.ts';

export interface ReadingList {
  /** For the images whose labels call for each priority, how many were given each one. */
  given: Record<Priority, Record<Priority, number>>;
  /** Of the images, the share flagged as uncertain. */
  uncertainShare: number;
}

function byPriority<Value>(valueOf: (priority: Priority) => Value): Record<Priority, Value> {
  return Object.fromEntries(PRIORITIES.map((priority) => [priority, valueOf(priority)])) as Record<Priority, Value>;
}

/** How the default triage rules would order these images. */
export function readingListOf({ manifest, observations, truths }: Cohort): ReadingList {
  const given = byPriority(() => byPriority(() => 0));
  observations.forEach(({ priority }, image) => {
    const present = manifest.findings.filter((_, finding) => truths[finding]![image] === 1);
    const due = triage(
      present.map(({ name }) => ({ name, call: 'present', probability: 1 })),
      false,
      DEFAULT_RULES,
    );
    given[due.priority][priority]++;
  });
  return { given, uncertainShare: mean(observations.map(({ uncertain }) => Number(uncertain))) };
}
