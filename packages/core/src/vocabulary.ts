/** Names that ChestX-ray14 and CheXpert give to one finding. */
const SYNONYMS = new Map([['pleuraleffusion', 'effusion']]);

/** Equal for every spelling of one finding: `Pleural_Thickening` and `pleural thickening`. */
export function findingKey(name: string): string {
  const key = name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
  return SYNONYMS.get(key) ?? key;
}

export function findingLabel(name: string): string {
  return name.replaceAll('_', ' ');
}
