/** Other names of one finding: CheXpert's, that of ChestX-ray14's box list, and the British spelling. */
const SYNONYMS = new Map([
  ['pleuraleffusion', 'effusion'],
  ['infiltrate', 'infiltration'],
  ['oedema', 'edema'],
]);

/** Equal however a word or a heading is typed: `Pleural_Thickening` and `pleural thickening`. */
export function keyOf(text: string): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
}

/** Equal for every name of one finding. */
export function findingKey(name: string): string {
  const key = keyOf(name);
  return SYNONYMS.get(key) ?? key;
}

export function findingLabel(name: string): string {
  return name.replaceAll('_', ' ');
}
