import { describeWith, scratchFolder } from '../support/outside.ts';
import { analysed, SAMPLE, script } from './support.ts';

describeWith(['python'], 'names in any character set', () => {
  const [folder, out] = [scratchFolder(), scratchFolder()];

  test('reach the report intact, as pydicom reads it', () => {
    const names = script('names.py', 'write', SAMPLE, folder);
    const { results } = analysed(folder, '--out', out);
    const reports = Object.keys(names).map((name) => results[name].report);
    expect(script('names.py', 'read', ...reports)).toEqual(Object.values(names));
  });
});
