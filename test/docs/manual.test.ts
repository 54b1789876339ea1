import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describeWith, HILUM, PYTHON, ROOT, scratchFolder } from '../support/outside.ts';
import { blocksOf, read } from './pages.ts';

const PAGES = [
  ...['README.md', 'CONTRIBUTING.md', 'SECURITY.md', 'CHANGELOG.md', 'models/default/MODEL_CARD.md'],
  ...readdirSync(join(ROOT, 'docs')).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];
const commandsOf = (page) => blocksOf(page, 'sh').flatMap((block) => block.replaceAll('\\\n', '').trim().split('\n'));

describe('the commands that the manual shows', () => {
  const cwd = scratchFolder();
  const shell = (command) => {
    const env = { ...process.env, PATH: `${cwd}/bin:${dirname(PYTHON)}:${process.env.PATH}` };
    return spawnSync('sh', ['-c', command], { cwd, env, encoding: 'utf8', maxBuffer: 2 ** 26 });
  };
  const runs = (command) => expect(shell(command)).toMatchObject({ status: 0, stdout: expect.stringMatching(/\w/) });

  beforeAll(() => {
    mkdirSync(join(cwd, 'bin'));
    symlinkSync(HILUM, join(cwd, 'bin/hilum'));
    for (const folder of ['samples', 'deploy', 'node_modules']) symlinkSync(join(ROOT, folder), join(cwd, folder));
    const findings = JSON.parse(read('models/default/manifest.json')).findings.map(({ name }) => name);
    const rows = Array.from({ length: 48 }, (_, i) => {
      symlinkSync(join(ROOT, `samples/studies/${i % 2 ? 'edema-1' : 'no-finding-1'}.dcm`), join(cwd, `${i}.dcm`));
      return `${i}.dcm,${i % 2 ? findings.join('|') : 'No Finding'},${i < 24 ? 'tune' : 'test'}`;
    });
    writeFileSync(join(cwd, 'labels.csv'), ['name,labels,split', ...rows].join('\n'));
  });

  const onFiles = ['README.md', 'docs/analyze.md', 'docs/evaluation.md'].flatMap(commandsOf);
  test.each(onFiles.filter((command) => /hilum (analyze|evaluate|calibrate)/.test(command)))('%s', runs);

  describeWith(['helm'], 'for Helm', () => test.each(commandsOf('docs/helm.md'))('%s', runs));

  // Those that need servers run in first-day.test.ts. The rest need data or hours, and have tests of their own.
  describeWith(['python'], 'use only options that exist', () => {
    const shown = PAGES.flatMap(commandsOf).flatMap(
      (line) => /^(hilum(?:-train)? [a-z]+)([^#]*)/.exec(line)?.slice(0, 1) ?? [],
    );
    const names = new Set(shown.map((line) => line.split(' ', 2).join(' ')));

    test.each([...names])('%s', (name) => {
      const { status, stdout } = shell(`${name} --help`);
      expect(status).toBe(0);
      const options = shown.filter((line) => line.startsWith(name)).flatMap((line) => line.match(/--[a-z-]+/g) ?? []);
      expect(stdout.match(/--[a-z-]+/g)).toEqual(expect.arrayContaining(options));
    });
  });
});

test.each(PAGES)('every link of %s leads somewhere', (page) => {
  const anchorsOf = (path) =>
    [...read(path).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].filter(([, file, anchor]) => {
    const target = file ? join(dirname(page), file) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(target).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});

test('the README lists every page', () => {
  expect(PAGES.filter((page) => page !== 'README.md' && !read('README.md').includes(`(${page})`))).toEqual([]);
});
