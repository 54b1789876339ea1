import { byImportance, probabilityLabel, type Analysis, type Call, type CalledFinding } from '@hilum/core';
import { shortLabel } from './codes.ts';

/** A sentence for the present findings and one for the uncertain, where there are any. */
export function flaggedSentences(ordered: readonly CalledFinding[]): string[] {
  const listed = (heading: string, wanted: Call): string[] => {
    const named = ordered
      .filter(({ call }) => call === wanted)
      .map(({ name, probability }) => `${shortLabel(name)} (${probabilityLabel(probability)})`);
    return named.length > 0 ? [`${heading}: ${named.join(', ')}.`] : [];
  };
  return [...listed('Flagged', 'present'), ...listed('Uncertain', 'uncertain')];
}

/** The result in a sentence or two, for viewers that show a report as text. */
export function summaryOf({ findings, priority, unfamiliar, correction }: Analysis): string {
  const flagged = flaggedSentences(byImportance(findings));
  return [
    `Priority: ${priority}.`,
    ...(flagged.length > 0 ? flagged : [`Nothing flagged among the ${findings.length} findings checked.`]),
    ...(unfamiliar ? ['The image is unlike those that the model learnt from.'] : []),
    ...(correction?.quarterTurns ? ['The image was turned upright before it was read.'] : []),
    ...(correction?.inverted ? ['The image was inverted before it was read.'] : []),
  ].join(' ');
}
