import { join } from 'node:path';
import { enlargeGrid } from '@hilum/core';
import { describeWith, scratchFolder, SHARED } from '../support/outside.ts';
import { analysed, errorsAgainstPydicom, failing, greatestDifference, greyOf, SAMPLE, script } from './support.ts';

const TOOLS = ['python', 'dcmconv', 'gdcmconv', 'opj_compress', 'ojph_compress'];

/** pydicom cannot read these, or does not put right what is wrong with them. They are held to the plain file. */
const BEYOND_PYDICOM =
  /preamble|bare|progressive|high-bit|wrong|junk|j2k-stray|point-transform|coded-unsigned|voi-table-signed/;

function twinsOf(source, pattern) {
  const [folder, greys] = [scratchFolder(), scratchFolder()];
  const pathOf = (name) => join(folder, `${name}.dcm`);
  let twins;
  let results;
  const named = (kind) => {
    const names = twins.names.filter((name) => kind.test(name));
    expect(names.length).toBeGreaterThan(0);
    return names;
  };
  const probabilities = ({ findings = [] }) =>
    findings.toSorted((a, b) => a.name.localeCompare(b.name)).map(({ probability }) => probability);
  const drift = (name) => greatestDifference(probabilities(results[name]), probabilities(results['exact-plain']));
  const driftsOf = (kind) => Object.fromEntries(named(kind).map((name) => [name, results[name].reason ?? drift(name)]));

  beforeAll(() => {
    twins = script('twins.py', source, folder, pattern);
    ({ results } = analysed(folder));
  }, 300_000);

  test('a twin that holds the same greys decodes to them', async () => {
    const plain = await greyOf(pathOf('exact-plain'));
    const differences = {};
    for (const name of named(/^exact/)) {
      differences[name] = greatestDifference((await greyOf(pathOf(name))).pixels, plain.pixels);
    }
    expect(failing(differences, (difference) => difference < 0.0005)).toEqual({});
  });

  test('the greys are those that pydicom computes', async () => {
    const names = named(/^(exact|lossy|worked-sigmoid)/).filter((name) => !BEYOND_PYDICOM.test(name));
    const errors = await errorsAgainstPydicom(names.map(pathOf), greys);
    // A wavelet level is close to the mean of its cells, but not the same. Decoders of lossy JPEG round differently.
    const agrees = ({ mean, max }, name) => {
      if (/^lossy.*j2k/.test(name)) return mean < 0.003;
      return max < (/^lossy.*jpeg/.test(name) ? 1.5 / 255 : 0.0001);
    };
    expect(failing(errors, agrees)).toEqual({});
  });

  test('every probability stays within 0.02 of the plain file’s', () => {
    expect(failing(driftsOf(/^(exact|lossy)/), (value) => value <= 0.02)).toEqual({});
  });

  test('and within 0.05 where the frame or the window had to be worked out', () => {
    expect(failing(driftsOf(/^worked/), (value) => value <= 0.05)).toEqual({});
  });

  /** Two spots of nearly equal heat can change places, so a peak must map back onto the plain file's hottest parts. */
  function misplaced(names, toPlain) {
    const located = results['exact-plain'].findings.filter(({ peak }) => peak);
    const heats = located.map(({ heatMap }) => enlargeGrid(heatMap, { width: 100, height: 100 }));
    return names.filter((name) => {
      const found = located.flatMap(({ name: finding, heatMap: { frame } }, index) => {
        const { peak } = results[name].findings.find((other) => other.name === finding);
        if (!peak) return [];
        const { x, y } = toPlain(peak, name);
        const [column, row] = [(x - frame.x) / frame.width, (y - frame.y) / frame.height];
        return heats[index][100 * Math.floor(100 * row) + Math.floor(100 * column)];
      });
      return found.length === 0 || !found.every((heat) => heat > 0.85 * 255);
    });
  }

  test('peaks are in source pixels, whatever lies around the chest', () => {
    const names = named(/padding|shutter|border|collimation/);
    expect(misplaced(names, ({ x, y }) => ({ x: x - twins.left, y: y - twins.above }))).toEqual([]);
  });

  test('a chest that lies the wrong way is put right or skipped', () => {
    const scored = named(/^turned/).filter((name) => results[name].status !== 'skipped');
    expect(scored.filter((name) => !(drift(name) <= 0.05))).toEqual([]);
    const { width, height } = twins;
    const back = ({ x, y }) => ({
      'turned-1': { x: width - y, y: x },
      'turned-2': { x: width - x, y: height - y },
      'turned-3': { x: y, y: height - x },
    });
    expect(misplaced(scored, (peak, name) => back(peak)[name] ?? peak)).toEqual([]);
  });
}

describeWith(TOOLS, 'twins of a sample chest', () => twinsOf(SAMPLE, ''));

describeWith([...TOOLS, 'shared'], 'twins of a real chest', () =>
  twinsOf(
    join(SHARED, 'data/dicom/wg04_rg1_j2k_lossy.dcm'),
    'predictor-1|jpeg-ls$|monochrome1$|y-8-bit$|baseline|12-bit|j2k-(lossless|one|irr)|no-window|padding-j2k|collim|oblong$|turned',
  ),
);
