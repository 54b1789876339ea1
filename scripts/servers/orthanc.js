import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { freePorts, startServer, temporaryFolder } from './server.js';

/**
 * Debian's Orthanc with its DICOMweb plug-in, on an empty store. `configuration` is added to its own.
 * Orthanc cannot be bound to loopback, so it refuses remote HTTP, and DIMSE from any host but 127.0.0.1.
 * Send to it with `storescu 127.0.0.1 <dicomPort> FILE`.
 */
export async function startOrthanc(configuration = {}) {
  const folder = temporaryFolder('orthanc');
  const [httpPort, dicomPort] = await freePorts(2);
  const file = join(folder, 'orthanc.json');
  const url = `http://127.0.0.1:${httpPort}`;
  writeFileSync(
    file,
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
      ...configuration,
    }),
  );
  const server = await startServer({
    folder,
    command: 'Orthanc',
    args: [file],
    options: { env: { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` } },
    isUp: () => fetch(`${url}/system`).then((reply) => reply.text().then(() => true)),
  });
  const dicomWebUrl = `${url}/dicom-web`;
  return { ...server, url, dicomWebUrl, dicomPort, env: { HILUM_ARCHIVE_URL: dicomWebUrl, HILUM_BRIDGE: 'orthanc' } };
}
