import { once } from 'node:events';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, join } from 'node:path';
import { scratchFolder } from '../../../../test/support/outside.ts';
import { installedPath } from '../installation.ts';
import { loadPack } from './pack.ts';

const scratch = scratchFolder();
const DEFAULT = installedPath('models/default');

function edited(edit) {
  const folder = join(scratch, 'edited');
  cpSync(DEFAULT, folder, { recursive: true });
  const manifest = JSON.parse(readFileSync(join(folder, 'manifest.json'), 'utf8'));
  edit(manifest);
  writeFileSync(join(folder, 'manifest.json'), `\uFEFF${JSON.stringify(manifest, null, '\t')}\r\n`);
  return loadPack(folder);
}

test('the digest follows the content of the manifest, and not its layout', async () => {
  const { digest } = await loadPack();
  expect((await edited(() => undefined)).digest).toBe(digest);
  expect((await edited((manifest) => (manifest.dropout.samples = 20))).digest).not.toBe(digest);
});

test.each([
  ['formatVersion', (manifest) => (manifest.formatVersion = 2)],
  ['must name a file in the pack folder', (manifest) => (manifest.members[0].head = '../head')],
  ['has no checksum', (manifest) => (manifest.checksums = {})],
  ['must come after its parent', (manifest) => (manifest.findings[0].parent = manifest.findings[1].name)],
  ['outside its band', (manifest) => (manifest.findings[0].threshold = 1)],
])('a manifest is refused: %s', async (message, edit) => {
  await expect(edited(edit)).rejects.toThrow(message);
});

describe('from a hub', () => {
  const commit = 'a'.repeat(40);
  const location = `hf://site/pack@${commit}`;
  let hub, damaged, requests;

  beforeAll(async () => {
    hub = createServer((request, response) => {
      requests++;
      if (!request.url.startsWith(`/site/pack/resolve/${commit}/`)) return response.writeHead(404).end();
      const bytes = readFileSync(join(DEFAULT, basename(request.url)));
      response.end(damaged && request.url.endsWith('.onnx') ? bytes.subarray(1) : bytes);
    }).listen(0, '127.0.0.1');
    await once(hub, 'listening');
    Object.assign(process.env, { HF_ENDPOINT: `http://127.0.0.1:${hub.address().port}/`, XDG_CACHE_HOME: scratch });
  });
  afterAll(() => hub.close());

  test('a damaged download is not kept, and a whole one is fetched once', async () => {
    damaged = true;
    await expect(loadPack(location)).rejects.toThrow('checksum');
    damaged = false;
    expect((await loadPack(location)).digest).toBe((await loadPack()).digest);
    requests = 0;
    await loadPack(location);
    expect(requests).toBe(0);
  });

  test('the revision must be a commit that exists', async () => {
    await expect(loadPack('hf://site/pack@main')).rejects.toThrow('all 40 digits');
    await expect(loadPack(`hf://site/pack@${'b'.repeat(40)}`)).rejects.toThrow(/404.*HF_TOKEN/);
  });

  test('a hub that is down is named as the cause', async () => {
    await once(hub.close(), 'close');
    await expect(loadPack(`hf://site/other@${commit}`)).rejects.toThrow('ECONNREFUSED');
  });
});
