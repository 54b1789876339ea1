import type { Dataset } from '../file/dataset.ts';
import type { Keyword } from '../file/dictionary.ts';

export type Transform = (value: number) => number;

export interface LookupTable {
  apply: Transform;
  /** The highest output that its depth allows. */
  top: number;
}

export function asSigned(word: number): number {
  return (word << 16) >> 16;
}

/** PS3.3 C.11.1.1 and C.11.2.1.1. Undefined where the data does not fit its descriptor. */
export function lookupTableOf(
  dataset: Dataset,
  signedInput: boolean,
  [descriptor, data]: [Keyword, Keyword] = ['LUTDescriptor', 'LUTData'],
): LookupTable | undefined {
  const [stated, firstWord, bits] = dataset.numbers(descriptor);
  const bytes = dataset.elements.get(data)?.value;
  if (stated === undefined || firstWord === undefined || bits === undefined || !bytes) return undefined;
  const count = stated || 2 ** 16;
  const packed = bits <= 8 && bytes.length < 2 * count;
  const entries = packed ? Uint16Array.from(bytes.subarray(0, count)) : dataset.words(data, count);
  if (entries.length < count) return undefined;

  const first = signedInput || dataset.elements.get(descriptor)?.vr === 'SS' ? asSigned(firstWord) : firstWord;
  // Some vendors state a depth that their own entries exceed, and others the depth of the word that holds them.
  const used = 32 - Math.clz32(entries.reduce((all, entry) => all | entry, 1));
  const depth = bits === used + 1 ? bits : used;
  return {
    apply: (value) => entries[Math.min(count - 1, Math.max(0, Math.round(value) - first))]!,
    top: 2 ** depth - 1,
  };
}
