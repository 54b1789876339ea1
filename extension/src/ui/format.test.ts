import fc from 'fast-check';
import { ageOf, dicomDate, personName, waitingTime } from './format.ts';

test.each([
  ['Family^Given^Middle^Dr^Jr', 'Family, Given Middle Jr'],
  ['Family^^^^', 'Family'],
  ['^^=山田^太郎', '山田, 太郎'],
  [undefined, ''],
])('the name %s reads %s', (name, text) => {
  expect(personName(name)).toBe(text);
});

test('a study date shows as the site wrote it, and a bad one as nothing', () => {
  expect(dicomDate('20240229', '235959.123')).toMatch(/29.*2024.*23:59/);
  expect(dicomDate('2024.02.29', '9x')).toBe(dicomDate('20240229'));
  expect(['', '00000000', '20241301', 'today'].map((date) => dicomDate(date, '1200'))).toEqual(['', '', '', '']);
  fc.assert(
    fc.property(fc.string(), fc.string(), (date, time) => typeof dicomDate(date, time) === 'string'),
    { seed: 1 },
  );
});

test('an age is the stated one, or else whole years at the study', () => {
  expect(ageOf({ age: '007M', birthDate: '19000101' }, '20240101')).toBe('7 mo');
  expect(ageOf({ birthDate: '19600302' }, '20260301')).toBe('65 y');
  expect(ageOf({ birthDate: '19600302' }, '20260302')).toBe('66 y');
  expect(ageOf({}, '20260302')).toBe('');
});

test('waiting times', () => {
  const minutes = [-1, 59, 61, 1500];
  expect(minutes.map((count) => waitingTime(60_000 * count))).toEqual(['<1 min', '59 min', '1 h 1 min', '1 d 1 h']);
});
