// Plain fetch, so that the archive is filled and judged without Hilum's own client.
import { until } from '../../../scripts/servers/server.js';

/** Tries until the archive, which may be restarting, has taken the file. */
export function store(url, { bytes }) {
  const body = Buffer.concat([
    Buffer.from('--PART\r\nContent-Type: application/dicom\r\n\r\n'),
    bytes,
    Buffer.from('\r\n--PART--\r\n'),
  ]);
  const headers = { 'content-type': 'multipart/related; type="application/dicom"; boundary=PART' };
  const attempt = async () => {
    const reply = await fetch(`${url}/studies`, { method: 'POST', headers, body });
    await reply.arrayBuffer();
    return reply.status === 200;
  };
  return until('the archive to take a file', () => attempt().catch(() => false), { everyMs: 200, timeoutMs: 120_000 });
}

/** A study's structured reports, each with its UID and the file's bytes. */
export async function reportsIn(url, studyUid) {
  const reply = await fetch(`${url}/studies/${studyUid}/instances?Modality=SR`);
  const found = reply.status === 204 ? [] : await reply.json();
  return Promise.all(
    found.map(async (instance) => {
      const [series, uid] = ['0020000E', '00080018'].map((tag) => instance[tag].Value[0]);
      const headers = { accept: 'multipart/related; type="application/dicom"' };
      const file = await fetch(`${url}/studies/${studyUid}/series/${series}/instances/${uid}`, { headers });
      const body = Buffer.from(await file.arrayBuffer());
      return { uid, bytes: body.subarray(body.indexOf('\r\n\r\n') + 4, body.lastIndexOf('\r\n--')) };
    }),
  );
}
