// Runs Kafka, PostgreSQL and Orthanc on loopback until Ctrl-C: node scripts/servers.js [kafka] [postgres] [orthanc]
import { randomBytes } from 'node:crypto';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';
import { SERVERS, startServers } from './servers/index.js';

const SETTINGS = fileURLToPath(new URL('../.cache/servers.env', import.meta.url));
const NEEDS = 'On Debian: apt install default-jre-headless maven postgresql orthanc orthanc-dicomweb dcmtk';

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SERVERS);
if (!names.every((name) => Object.hasOwn(SERVERS, name))) {
  console.error(`Name any of ${Object.keys(SERVERS).join(', ')}, or none for all.`);
  process.exit(2);
}

const interrupted = new Promise((resolve) => process.on('SIGINT', resolve).on('SIGTERM', resolve));
const servers = await startServers(names).catch((error) => {
  console.error(error.code === 'ENOENT' ? `${error.path} is not installed. ${NEEDS}` : error.message);
  process.exit(1);
});

const key = () => randomBytes(24).toString('hex');
const settings = Object.entries({ ...servers.env, HILUM_ADMIN_KEYS: key(), HILUM_SERVICE_KEYS: key() });
mkdirSync(dirname(SETTINGS), { recursive: true });
writeFileSync(SETTINGS, settings.map(([name, value]) => `${name}=${value}\n`).join(''), { mode: 0o600 });

console.log(`Running: ${names.join(', ')}. Ctrl-C stops them and removes their data. In other terminals:\n`);
console.log(`  export HILUM_SETTINGS_FILE=${SETTINGS}`);
console.log('  npx --no hilum doctor\n  npx --no hilum orchestrator\n  npx --no hilum worker');
if (servers.orthanc) console.log(`  storescu -xy 127.0.0.1 ${servers.orthanc.dicomPort} samples/studies/*.dcm`);

await interrupted;
await servers.stop();
rmSync(SETTINGS, { force: true });
