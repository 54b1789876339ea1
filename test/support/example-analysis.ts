import { callOf, DEFAULT_RULES, entropy, triage } from '@hilum/core';

const NAMES = `Atelectasis Cardiomegaly Effusion Infiltration Mass Nodule Pneumonia Pneumothorax Consolidation Edema
  Emphysema Fibrosis Pleural_Thickening Hernia`.split(/\s+/);
const CLASSIFIERS = ['dense', 'res'].flatMap((member) => ['head', 'forest', 'xgboost'].map((f) => `${member}/${f}`));

/** A made-up result for a 1024 × 1200 image. Findings are absent unless given a probability; 0.3 to 0.5 is uncertain. */
export function exampleAnalysis(probabilities = { Effusion: 0.8125, Pneumothorax: 0.4 }) {
  const band = { low: 0.3, high: 0.5 };
  const findings = [...new Set([...NAMES, ...Object.keys(probabilities)])].map((name, index) => {
    const probability = probabilities[name] ?? 1 / (index + 17);
    const call = callOf(probability, band);
    const [x, y] = [100 + 50 * index, 800 - 50 * index];
    return {
      name,
      probability,
      call,
      std: probability / 7,
      entropy: entropy(probability),
      threshold: 0.4,
      band,
      members: Object.fromEntries(CLASSIFIERS.map((key, rank) => [key, probability * (1 - rank / 31)])),
      ...(call !== 'absent' && {
        region: { x, y, width: 200, height: 250 },
        peak: { x: x + 90, y: y + 120 },
        heatMap: {
          columns: 7,
          rows: 7,
          values: Array.from({ length: 49 }, (_, cell) => (255 + cell * 37 * index) % 256),
          frame: { x: 64, y: 152, width: 896, height: 896 },
        },
      }),
    };
  });
  return {
    ...triage(findings, false, DEFAULT_RULES),
    unfamiliar: false,
    image: { width: 1024, height: 1200 },
    pack: { name: 'example', version: '1.0.0', digest: 'a'.repeat(64) },
    policyDigest: 'b'.repeat(64),
    findings,
  };
}

export function exampleSource(attributes = {}) {
  return {
    studyUid: '2.25.1',
    seriesUid: '2.25.2',
    sopInstanceUid: '2.25.3',
    sopClassUid: '1.2.840.10008.5.1.4.1.1.1.1',
    attributes: {
      PatientName: 'Synthetic^Sample',
      PatientID: 'S-1',
      StudyDate: '20240229',
      StudyTime: '101500',
      StudyID: '1',
      AccessionNumber: 'A1',
      ...attributes,
    },
  };
}
