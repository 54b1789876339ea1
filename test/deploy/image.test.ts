import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeWith, jsonLines, ROOT, scratchFolder } from '../support/outside.ts';
import { expectToServe, freshCheckout, shell } from './checkout.ts';

jest.setTimeout(600_000);

const stages = readFileSync(join(ROOT, 'deploy/docker/Dockerfile'), 'utf8').split(/^FROM /m);
const stage = (name) => stages.find((text) => text.split('\n')[0].endsWith(` AS ${name}`));

describeWith(['git'], "the image, made by the Dockerfile's own steps", () => {
  const source = scratchFolder();
  const image = join(source, /^COPY --from=build \/source\/(\S+) \/opt\/hilum$/m.exec(stage('cpu'))[1]);
  const env = { PATH: `${image}/bin:${process.env.PATH}`, NODE_ENV: 'production' };

  beforeAll(() => {
    freshCheckout(source);
    // As cloned on a hardened machine, and as .dockerignore leaves it.
    shell(source, 'rm -rf .git && chmod -R go-rwx .');
    for (const [, step] of stage('build').matchAll(/^RUN (.*)$/gm)) shell(source, step);
    shell(source, 'find . -mindepth 1 -maxdepth 1 ! -name image -exec rm -rf {} +');
    chmodSync(source, 0o755);
  });

  test('analyses without the sources or the development packages', () => {
    const results = jsonLines(shell(image, 'test ! -e node_modules/jest && hilum analyze samples/studies --json', env));
    expect(results.map(({ status }) => status)).toEqual(Array(12).fill('analysed'));
  });

  test('serves as a user who cannot write to it', async () => {
    const data = join(source, 'data');
    shell(source, 'mkdir -m 777 data');
    const user = process.getuid() === 0 ? { uid: 10001, gid: 10001 } : {};
    await expectToServe('hilum', ['serve', '--data', data, 'samples/studies'], { cwd: image, env, ...user });
  });

  test('has the folder into which the CUDA provider goes', () => {
    const [, folder] = /^COPY --from=cuda-provider \S+ \/opt\/hilum\/(\S+)$/m.exec(stage('cuda'));
    expect(shell(image, `ls ${folder.replace('x64', process.arch)}`)).toContain('onnxruntime_binding.node');
  });
});
