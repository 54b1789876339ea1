import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startServers } from '../../../scripts/servers/index.js';
import { temporaryFolder, until } from '../../../scripts/servers/server.js';
import { chestMaker } from './chests.js';
import { store } from './dicomweb.js';
import { startFaultyArchive } from './faulty-archive.js';
import { judge, startFaultyRis } from './judge.js';
import { arrival, consume, produce } from './kcat.js';
import { freshKeys, Parts, startService } from './site.js';

const SIDE = 320;
const STUDIES_FOR_EACH_ROUND = 250;
const CODECS = ['gzip', 'snappy', 'lz4', 'zstd'];
const MALFORMED = ['{"version":1,', '[]', '{"version":9,"studyUid":"1.2"}', '{"version":1,"studyUid":"../x"}'];
const IMPATIENT = { HILUM_ARCHIVE_TIMEOUT: '2s', HILUM_DELIVERY_TIMEOUT: '2s', HILUM_RESEND_AFTER: '10s' };

/** Most are one frontal. Some have a lateral as well, or only a lateral, or a corrupt image, or a frontal that comes late. */
function studiesOf(count, chest) {
  return Array.from({ length: count }, (_, number) => {
    const first = number % 23 === 11 ? 'corrupt' : number % 17 === 5 ? 'lateral' : 'frontal';
    const images = [chest(number, 0, first), ...(number % 5 === 0 ? [chest(number, 1, 'lateral')] : [])];
    return { number, studyUid: images[0].studyUid, images, late: number % 7 === 3 ? [chest(number, 2)] : [] };
  });
}

/** Sends the studies in waves, and strikes once in each while its work is in hand. A wave brings the last one's late images. */
async function inWaves(studies, strikes, { send, progress, beforeWave = () => undefined, say }) {
  const size = studies.length / strikes.length;
  let late = [];
  for (const [index, [name, strike]] of strikes.entries()) {
    await beforeWave(index);
    const wave = studies.slice(Math.round(index * size), Math.round((index + 1) * size));
    const before = await progress();
    const working = until('work', async () => (await progress()) > before, { timeoutMs: 15_000 }).catch(
      () => undefined,
    );
    await Promise.all([send([...wave.flatMap(({ images }) => images), ...late], index), working.then(strike)]);
    late = wave.flatMap((study) => study.late);
    say(`${index + 1}/${strikes.length}: ${name}`);
  }
  await send(late, strikes.length);
}

function repeated(strikes, studies) {
  return Array(Math.ceil(studies / STUDIES_FOR_EACH_ROUND))
    .fill(Object.entries(strikes))
    .flat();
}

const crash = (server) => async () => {
  if (!server.running()) throw new Error(`A process had ended by itself:\n${server.log().slice(-3000)}`);
  await server.restart();
};

/** Every request and reply so far, again and in the opposite order. */
async function replay(kafka) {
  for (const topic of ['image-analysed', 'image-requested']) {
    await produce(kafka, topic, (await consume(kafka, topic)).reverse().slice(0, 200));
  }
}

/** The first half of the studies is announced on Kafka alone, and the second by Orthanc's change feed alone. */
async function hospitalRun(parts, studies, ris, say) {
  const { kafka, postgres, orthanc, env: addresses } = await parts.add(startServers());
  const archive = await parts.add(startFaultyArchive(orthanc.url));
  const env = {
    ...addresses,
    ...freshKeys(),
    ...IMPATIENT,
    HILUM_ARCHIVE_URL: `${archive.url}/dicom-web`,
    HILUM_BRIDGE: 'none',
    HILUM_HL7_URL: ris.url,
    HILUM_KAFKA_PARTITIONS: '4',
    HILUM_KAFKA_SESSION_TIMEOUT: '4s',
    HILUM_THREADS: '1',
  };
  const services = await parts.addAll(
    ['orchestrator', 'orchestrator', 'worker', 'worker'].map((name) => startService([name], env)),
  );
  const strikes = repeated(
    {
      'kill -9 of worker 1': crash(services[2]),
      'kill -9 of orchestrator 1': crash(services[0]),
      'crash of the broker': crash(kafka),
      'old events again, in reverse': () => replay(kafka),
      'crash of the database': crash(postgres),
      'kill -9 of orchestrator 2': crash(services[1]),
      'crash of the archive': crash(orthanc),
      'kill -9 of worker 2': crash(services[3]),
    },
    studies.length,
  );
  const half = strikes.length / 2;

  const beforeWave = async (index) => {
    if (index !== half) return;
    const orchestrators = services.slice(0, 2);
    for (const orchestrator of orchestrators) orchestrator.env.HILUM_BRIDGE = 'orthanc';
    await Promise.all(orchestrators.map((orchestrator) => crash(orchestrator)()));
    await until('the bridge', () => archive.seen.feedPolls > 0);
  };
  const send = async (images, index) => {
    const events = index < half ? images.map(({ studyUid }) => arrival(studyUid)) : [];
    // Some events come before their images, and each comes twice after them.
    await produce(kafka, 'study-arrived', [...events.slice(0, 3), MALFORMED[index % MALFORMED.length]]);
    for (const image of images) await store(orthanc.dicomWebUrl, image);
    await produce(kafka, 'study-arrived', [...events.toReversed(), ...events], CODECS[index % CODECS.length]);
  };
  await inWaves(studies, strikes, { send, beforeWave, say, progress: () => archive.seen.stores });

  const more = async () => {
    const triaged = new Set((await consume(kafka, 'study-triaged')).map((line) => JSON.parse(line).studyUid));
    const letters = (await consume(kafka, 'dead-letter')).map((line) => JSON.parse(line));
    const distinct = new Set(letters.map(({ topic, partition, offset }) => `${topic} ${partition} ${offset}`)).size;
    return [
      ...studies
        .filter(({ studyUid }) => !triaged.has(studyUid))
        .map(({ studyUid }) => `${studyUid} has no triaged event`),
      ...(distinct > strikes.length ? [] : [`${distinct} dead letters for ${strikes.length + 1} malformed events`]),
      ...letters
        .filter(({ value }) => !MALFORMED.includes(value))
        .map(({ reason }) => `A sound event was dead-lettered: ${reason}`),
    ];
  };
  return { services, archiveUrl: orthanc.dicomWebUrl, more, faults: archive.seen.faults, strikes };
}

/** Files come by STOW-RS, twice, and through a watched folder. */
async function embeddedRun(parts, studies, ris, say) {
  const folder = temporaryFolder('serve');
  const inbox = join(folder, 'inbox');
  mkdirSync(inbox);
  const env = { ...IMPATIENT, HILUM_HL7_URL: ris.url, HILUM_THREADS: '1' };
  const service = await parts.add(startService(['serve', inbox], env, { folder }));
  const archiveUrl = `${service.url}/dicom-web`;
  const kill = crash(service);
  const strikes = repeated(
    {
      'kill -9': kill,
      'kill -9, a little later': () => sleep(150).then(kill),
      'kill -9, twice': () => kill().then(kill),
    },
    studies.length,
  );
  const send = async (images, index) => {
    writeFileSync(join(inbox, `cut-${index}.dcm`), studies[0].images[0].bytes.subarray(0, 300));
    for (const [place, image] of images.entries()) {
      if (place % 3 === 0) writeFileSync(join(inbox, image.sopInstanceUid), image.bytes);
      else await Promise.all([store(archiveUrl, image), store(archiveUrl, image)]);
    }
  };
  await inWaves(studies, strikes, { send, say, progress: () => ris.messages.length });
  return { services: [service], archiveUrl, more: () => [], faults: {}, strikes };
}

/** Gives `problems`, which is empty if no study was lost and each frontal has exactly one report. */
export async function faultRun({ count, embedded = false, say = () => undefined }) {
  const parts = new Parts();
  try {
    const studies = studiesOf(count, await chestMaker(SIDE));
    const ris = await parts.add(startFaultyRis());
    const { strikes, faults, ...site } = await (embedded ? embeddedRun : hospitalRun)(parts, studies, ris, say);
    const verdict = await judge(studies, ris, site, say);
    return { ...verdict, strikes: strikes.length, faults: { ...faults, ...ris.faults } };
  } finally {
    await parts.stop();
  }
}
