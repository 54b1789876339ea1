import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

/** Ports that were all free at once. */
export async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, '127.0.0.1'));
  await Promise.all(servers.map((server) => once(server, 'listening')));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), 'close')));
  return ports;
}

/**
 * Debian's Orthanc with its DICOMweb plug-in, on an empty store. `settings` are added to its configuration.
 * Orthanc cannot be bound to loopback, so it refuses remote HTTP, and DIMSE from any host but 127.0.0.1.
 * Send to it with `storescu 127.0.0.1 <dicomPort> FILE`.
 */
export async function startOrthanc(settings = {}) {
  const folder = mkdtempSync(join(tmpdir(), 'hilum-orthanc-'));
  const [httpPort, dicomPort] = await freePorts(2);
  const [configuration, log] = [join(folder, 'orthanc.json'), join(folder, 'orthanc.log')];
  const url = `http://127.0.0.1:${httpPort}`;
  writeFileSync(
    configuration,
    JSON.stringify({
      HttpPort: httpPort,
      DicomPort: dicomPort,
      RemoteAccessAllowed: false,
      DicomAlwaysAllowEcho: false,
      DicomAlwaysAllowStore: false,
      DicomCheckModalityHost: true,
      DicomModalities: { storescu: ['STORESCU', '127.0.0.1', 104] },
      StorageDirectory: join(folder, 'store'),
      IndexDirectory: join(folder, 'store'),
      Plugins: ['/usr/share/orthanc/plugins/libOrthancDicomWeb.so'],
      DicomWeb: { Enable: true, Root: '/dicom-web/' },
      StableAge: 1,
      ...settings,
    }),
  );

  let child;
  const running = () => child.exitCode === null && child.signalCode === null;

  async function start() {
    const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
    child = spawn('Orthanc', [`--logfile=${log}`, configuration], { env, stdio: 'ignore' });
    await once(child, 'spawn');
    for (let attempt = 0; attempt < 600 && running(); attempt++) {
      if (
        await fetch(`${url}/system`).then(
          (reply) => reply.text().then(() => true),
          () => false,
        )
      )
        return;
      await sleep(50);
    }
    await halt();
    throw new Error(`Orthanc did not start:\n${readFileSync(log, 'utf8').slice(-2000)}`);
  }

  /** As in a crash. What it has stored is kept for `start`. */
  async function halt() {
    if (!running()) return;
    child.kill('SIGKILL');
    await once(child, 'exit');
  }

  await start();
  return {
    url,
    dicomWebUrl: `${url}/dicom-web`,
    dicomPort,
    halt,
    start,
    restart: () => halt().then(start),
    stop: () => halt().then(() => rmSync(folder, { recursive: true, force: true })),
  };
}
