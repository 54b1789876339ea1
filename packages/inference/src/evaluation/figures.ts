import type { Estimate } from './bootstrap.ts';

const UNDEFINED = '–';

export function decimal(value: number, places = 3): string {
  return Number.isFinite(value) ? value.toFixed(places) : UNDEFINED;
}

/** A share that was counted, and so may well be 0% or 100%. */
export function percent(value: number): string {
  return Number.isFinite(value) ? `${(100 * value).toFixed(1)}%` : UNDEFINED;
}

export function withInterval({ value, low, high }: Estimate, format: (value: number) => string = decimal): string {
  return Number.isFinite(value) ? `${format(value)} (${format(low)} to ${format(high)})` : UNDEFINED;
}
