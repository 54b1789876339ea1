/** Other names of one finding: CheXpert's, that of ChestX-ray14's box list, and the British spelling. */
const SYNONYMS = new Map([
  ['pleuraleffusion', 'effusion'],
  ['infiltrate', 'infiltration'],
  ['oedema', 'edema'],
]);

/** Equal for every spelling of one finding: `Pleural_Thickening` and `pleural thickening`. */
export function findingKey(name: string): string {
  const key = name
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, '');
  return SYNONYMS.get(key) ?? key;
}

export function findingLabel(name: string): string {
  return name.replaceAll('_', ' ');
}
