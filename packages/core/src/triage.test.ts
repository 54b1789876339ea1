import fc from 'fast-check';
import { callOf, CALLS } from './analysis.ts';
import { byImportance, comparePriority, DEFAULT_RULES, triage } from './triage.ts';

const finding = (name, call, probability = 0.5) => ({ name, call, probability });

test.each([
  [0.19, 'absent'],
  [0.2, 'uncertain'],
  [0.39, 'uncertain'],
  [0.4, 'present'],
])('%p is %s in a band from 0.2 to 0.4', (probability, call) => {
  expect(callOf(probability, { low: 0.2, high: 0.4 })).toBe(call);
});

test.each([
  [[finding('Pneumothorax', 'present'), finding('Effusion', 'uncertain')], 'critical', false],
  [[finding('Pneumothorax', 'uncertain')], 'urgent', true],
  [[finding('Pleural Effusion', 'present'), finding('Edema', 'uncertain')], 'urgent', false],
  [[finding('Effusion', 'uncertain')], 'routine', true],
  [[finding('Hernia', 'uncertain'), finding('Cardiomegaly', 'present')], 'routine', false],
  [[finding('Pneumothorax', 'absent')], 'routine', false],
])('%j is %s, uncertain: %p', (findings, priority, uncertain) => {
  expect(triage(findings, false, DEFAULT_RULES)).toEqual({ priority, uncertain });
});

test('an unfamiliar image is uncertain', () => {
  expect(triage([], true, DEFAULT_RULES)).toEqual({ priority: 'routine', uncertain: true });
});

test('a rule can ask for a least probability', () => {
  const rules = [
    { finding: 'effusion', priority: 'urgent' },
    { finding: 'effusion', priority: 'critical', minProbability: 0.9 },
  ];
  expect(triage([finding('Effusion', 'present', 0.89)], false, rules).priority).toBe('urgent');
  expect(triage([finding('Effusion', 'present', 0.9)], false, rules).priority).toBe('critical');
});

test('one more finding never lowers the priority', () => {
  const any = fc.record({
    name: fc.constantFrom('Pneumothorax', 'Effusion', 'Hernia'),
    call: fc.constantFrom(...CALLS),
    probability: fc.double({ min: 0, max: 1, noNaN: true }),
  });
  const priority = (findings) => triage(findings, false, DEFAULT_RULES).priority;
  fc.assert(
    fc.property(fc.array(any), any, (findings, more) => {
      expect(comparePriority(priority([...findings, more]), priority(findings))).toBeLessThanOrEqual(0);
    }),
    { seed: 3 },
  );
});

test('findings are ordered by what is at stake, then call, then probability', () => {
  const ordered = [
    finding('Pneumothorax', 'present', 0.3),
    finding('Pneumothorax', 'uncertain', 0.1),
    finding('Effusion', 'present', 0.8),
    finding('Edema', 'uncertain', 0.2),
    finding('Cardiomegaly', 'present', 0.9),
    finding('Hernia', 'absent', 0.1),
    finding('Mass', 'absent', 0.01),
  ];
  expect(byImportance(ordered.toReversed())).toEqual(ordered);
});
