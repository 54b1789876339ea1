const EPSILON = 1e-7;

export function sigmoid(value: number): number {
  return 1 / (1 + Math.exp(-value));
}

/** Finite at 0 and 1, which a forest can give. */
export function logit(probability: number): number {
  const p = Math.min(1 - EPSILON, Math.max(EPSILON, probability));
  return Math.log(p / (1 - p));
}

/** Of a Bernoulli variable, in bits (Giacomello et al., eq. 2). */
export function entropy(p: number): number {
  return p <= 0 || p >= 1 ? 0 : -p * Math.log2(p) - (1 - p) * Math.log2(1 - p);
}

export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

export function standardDeviation(values: readonly number[]): number {
  const centre = mean(values);
  return Math.sqrt(mean(values.map((value) => (value - centre) ** 2)));
}

/** A rare finding's whole range lies below ten points, and so needs the decimal. */
function points(share: number): string {
  return (100 * share).toFixed(share < 0.0995 ? 1 : 0);
}

/** As a person reads it. Never 0% or 100%, which no model can claim. */
export function probabilityLabel(probability: number): string {
  if (probability < 0.001) return '<0.1%';
  return probability >= 0.995 ? '>99%' : `${points(probability)}%`;
}

/** A standard deviation of probabilities, in points. */
export function spreadLabel(std: number): string {
  return `±${points(std)}`;
}
