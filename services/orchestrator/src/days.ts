export const DAY_MS = 86_400_000;

/** YYYY-MM-DD, in UTC. */
export function dayOf(time: number): string {
  return new Date(time).toISOString().slice(0, 10);
}

export function dicomDay(time: number): string {
  return dayOf(time).replaceAll('-', '');
}

/** The time of each day from one to another, both included. */
export function daysFrom(first: number, last: number): number[] {
  const days = [];
  for (let day = first; day <= last; day += DAY_MS) days.push(day);
  return days;
}
