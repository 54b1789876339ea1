// OHIF's npm package holds the prebuilt application. Its dependencies are for building it, so it is fetched, not installed.
import { execSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';

const VERSION = '3.13.2';
const INTEGRITY = 'sha512-WZdxmpmG7rqFgW9ZJLcbgr3XCtLi1KDNPoMaeY5PPe6j4G4fjEjjkycZM6C6Zk2F87BKxFfpq+jd5xXZB9E8EA==';
const CACHE = '.cache';
const TARBALL = join(CACHE, `ohif-app-${VERSION}.tgz`);

/** Segmentation models and microscopy (156 MB), and the files that call public hosts. */
const LEFT_OUT =
  /^(ort\/|dicom-microscopy-viewer\/|customizations\/|(google|sw|app-config)\.js$|silent-refresh\.html$)/;

function isIntact() {
  if (!existsSync(TARBALL)) return false;
  return `sha512-${createHash('sha512').update(readFileSync(TARBALL)).digest('base64')}` === INTEGRITY;
}

function fetchTarball() {
  if (isIntact()) return;
  console.error(`Fetching OHIF ${VERSION} (50 MB, once)`);
  mkdirSync(CACHE, { recursive: true });
  // The options override those that an enclosing `npm pack` passes down.
  execSync(`npm pack @ohif/app@${VERSION} --pack-destination=${CACHE} --dry-run=false --loglevel=error`);
  if (!isIntact()) throw new Error(`${TARBALL} does not have the pinned checksum. Check which registry npm uses.`);
}

/** Puts OHIF in the folder, unless it is there already. */
export async function unpackOhif(folder) {
  const stamp = join(folder, `ohif-${VERSION}.txt`);
  if (existsSync(stamp)) return;
  fetchTarball();
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });

  const { extract } = await import('tar');
  const wanted = (path) => path.startsWith('package/dist/') && !LEFT_OUT.test(path.slice('package/dist/'.length));
  await extract({ file: TARBALL, cwd: folder, strip: 2, filter: wanted, noMtime: true, preserveOwner: false });
  await extract({ file: TARBALL, cwd: folder, strip: 1, noMtime: true, preserveOwner: false }, ['package/LICENSE']);

  const compressible = readdirSync(folder).filter((name) => /\.bundle\.|\.wasm$/.test(name));
  await Promise.all(
    compressible.map(async (name) => {
      const path = join(folder, name);
      await writeFile(`${path}.gz`, await promisify(gzip)(readFileSync(path)));
    }),
  );
  writeFileSync(stamp, `@ohif/app@${VERSION} ${INTEGRITY}\n`);
}
