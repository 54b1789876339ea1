import { PRIORITIES, type TriageRule } from '@hilum/core';
import { field } from './fields.ts';

const RULE = /^(\p{L}[\p{L}\p{N}_ -]*)[=:]\s*([a-z]+)\s*(?:(?:from|@)\s*(\d+(?:[.,]\d+)?)\s*(%?))?$/iu;

function ruleOf(text: string): TriageRule | undefined {
  const [, finding, named, least, percent] = RULE.exec(text) ?? [];
  const priority = PRIORITIES.find((each) => each === named?.toLowerCase());
  if (!finding || !priority) return undefined;
  if (least === undefined) return { finding: finding.trim(), priority };
  const minProbability = Number(least.replace(',', '.')) / (percent ? 100 : 1);
  return minProbability <= 1 ? { finding: finding.trim(), priority, minProbability } : undefined;
}

/** A comma before a digit is a decimal one. */
export const rulesField = field(
  'must be rules such as "Pneumothorax=critical, Effusion=urgent, Effusion=critical from 90%"',
  (given) => {
    const items = given.split(/[;\n]|,(?!\d)/).map((item) => item.trim());
    const rules = items.filter(Boolean).map(ruleOf);
    return rules.length > 0 && rules.every((rule) => rule !== undefined) ? rules : undefined;
  },
);
