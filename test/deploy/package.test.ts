import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeWith, jsonLines, ROOT, scratchFolder } from '../support/outside.ts';
import { expectToServe, freshCheckout, shell } from './checkout.ts';

jest.setTimeout(600_000);

describeWith(['git'], 'the package', () => {
  const scratch = scratchFolder();
  const checkout = join(scratch, 'checkout');
  const clone = join(scratch, 'clone');
  beforeAll(() => {
    shell(freshCheckout(checkout), 'git clone -q . ../clone');
  });

  test('npm start serves the demo studies from a fresh clone', async () => {
    await expectToServe('npm', ['start', '--'], { cwd: clone });
  });

  describe.each([
    // Node 20 comes with npm 10, which knows nothing of "allowScripts".
    ['a git URL', 'npx --yes npm@10', () => `git+file://${checkout}`],
    ['npm pack', 'npm', () => (shell(clone, 'test -d node_modules || npm ci; npm pack'), `${clone}/hilum-*.tgz`)],
  ])('installed from %s by %s', (title, npm, source) => {
    const site = join(scratch, title);
    const studies = 'node_modules/hilum/samples/studies';

    beforeAll(() => {
      mkdirSync(site);
      writeFileSync(join(site, 'package.json'), '{ "type": "module" }');
      shell(site, `${npm} install --prefer-offline ${source()}`);
    });

    test('analyses', () => {
      const results = jsonLines(shell(site, `npx --no hilum analyze ${studies} --json --out reports`));
      expect(results.filter(({ report }) => report)).toHaveLength(12);
    });

    test('serves', () => expectToServe(join(site, 'node_modules/.bin/hilum'), ['serve', studies], { cwd: site }));

    test("runs the manual's program, which its types accept", () => {
      const [, program] = /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/analyze.md'), 'utf8'));
      const misuse = "// @ts-expect-error\nanalyze('', { threads: 'two' });\n";
      writeFileSync(join(site, 'program.ts'), program.replace('samples/studies', studies) + misuse);
      shell(site, `"${ROOT}/node_modules/.bin/tsc" --strict --module nodenext --target es2022 program.ts`);
      expect(shell(site, 'node program.js')).toMatch(/pneumothorax-1\.dcm critical/);
    });
  });

  test('installs globally from a git URL, or says which option npm needs for that', () => {
    const install = `npm install --prefer-offline --global --prefix ${scratch}/global git+file://${checkout}`;
    expect(() => shell(scratch, install)).toThrow('Add --install-links');
    shell(scratch, `${install} --install-links`);
    const [result] = jsonLines(shell(scratch, 'global/bin/hilum analyze --json checkout/samples/studies/edema-1.dcm'));
    expect(result.status).toBe('analysed');
  });

  test("the tarball holds every platform's ONNX Runtime", () => {
    const platforms = (listing) => listing.match(/\w+\/\w+(?=\/onnxruntime_binding\.node)/g).sort();
    expect(platforms(shell(clone, 'tar -tzf hilum-*.tgz'))).toEqual(
      platforms(shell(clone, 'find node_modules/onnxruntime-node')),
    );
  });
});
