import { spawnSync } from 'node:child_process';
import { HILUM, ROOT } from '../support/outside.ts';

test.each([
  [HILUM, '18.20.4'],
  [HILUM, '20.18.3'],
  ['scripts/set-up.js', '18.20.4'],
])('%s names the Node that it needs, under %s', (script, version) => {
  const pretend = `data:text/javascript,Object.defineProperty(process.versions,'node',{value:'${version}'})`;
  expect(spawnSync(process.execPath, ['--import', pretend, script], { cwd: ROOT, encoding: 'utf8' })).toMatchObject({
    status: 1,
    stderr: `Hilum needs Node 20.19 or later, and this is Node ${version}.\n`,
  });
});
