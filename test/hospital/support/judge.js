import { setTimeout as sleep } from 'node:timers/promises';
import { startRis } from '../../support/ris.js';
import { accessionOf, FAMILY_NAME } from './chests.js';
import { reportsIn } from './dicomweb.js';
import { worklist } from './site.js';

const PATIENCE_MS = 180_000;

/** Of every 20 messages, it refuses one and hangs up on one. `filed` keeps the last accepted for each accession number. */
export async function startFaultyRis() {
  const filed = new Map();
  const faults = { 'ORU refused': 0, 'ORU not acknowledged': 0 };
  const ris = await startRis(({ msg }, response) => {
    const turn = ris.messages.length % 20;
    if (turn === 7) {
      faults['ORU not acknowledged']++;
      return response.socket.destroy();
    }
    if (turn === 14) {
      faults['ORU refused']++;
      response.ack.getSegment('MSA').setField(1, 'AE');
    } else {
      filed.set(msg.getSegment('OBR').getField(18), msg);
    }
    return response.end();
  });
  return { ...ris, filed, faults };
}

const ofKind = ({ images, late }, wanted) => [...images, ...late].filter(({ kind }) => kind === wanted);

function expectedState(study) {
  if (ofKind(study, 'corrupt').length > 0) return 'failed';
  return ofKind(study, 'frontal').length > 0 ? 'triaged' : 'skipped';
}

function reportUidsIn(oru) {
  const cited = oru?.getSegments('OBX').filter((obx) => obx.getComponent(3, 1) === 'SR-UID') ?? [];
  return cited.map((obx) => obx.getField(5));
}

async function unfinished(studies, ris, orchestrator) {
  const states = new Map((await worklist(orchestrator)).map(({ studyUid, state }) => [studyUid, state]));
  return studies.flatMap((study) => {
    const [state, oru] = [states.get(study.studyUid), ris.filed.get(accessionOf(study.number))];
    if (state !== expectedState(study)) return [`${study.studyUid} is ${state ?? 'lost'}, not ${expectedState(study)}`];
    const [cited, frontals] = [reportUidsIn(oru).length, ofKind(study, 'frontal').length];
    return oru && cited === frontals
      ? []
      : [`The RIS has ${oru ? cited : 'no'} results of ${frontals} for ${study.studyUid}`];
  });
}

/** The archive, the ledger and the RIS must name the same reports, one for each frontal. */
async function* disagreements(study, ris, orchestrator, reports) {
  const { studyUid, number } = study;
  const frontals = ofKind(study, 'frontal');
  for (const { sopInstanceUid } of frontals) {
    const { length } = reports.filter(({ bytes }) => bytes.includes(sopInstanceUid));
    if (length !== 1) yield `${sopInstanceUid} has ${length} reports`;
  }
  if (reports.length !== frontals.length)
    yield `${studyUid} has ${reports.length} reports for ${frontals.length} frontals`;
  const { images } = await orchestrator.json(`api/studies/${studyUid}`);
  const stored = reports
    .map(({ uid }) => uid)
    .sort()
    .join();
  if (
    images
      .flatMap(({ reportUid }) => reportUid ?? [])
      .sort()
      .join() !== stored
  )
    yield `The ledger differs on ${studyUid}`;
  if (
    reportUidsIn(ris.filed.get(accessionOf(number)))
      .sort()
      .join() !== stored
  )
    yield `The RIS differs on ${studyUid}`;
}

/** Waits for as long as the problems keep getting fewer, however slow the machine. Gives those that remain. */
async function settle(studies, look, say) {
  let problems = studies.map(({ studyUid }) => `${studyUid} was never seen`);
  let [fewest, since] = [Infinity, Date.now()];
  while (problems.length > 0 && Date.now() - since < PATIENCE_MS) {
    await sleep(Math.min(10_000, 500 + 20 * problems.length));
    problems = await look().catch(() => problems);
    if (problems.length >= fewest) continue;
    [fewest, since] = [problems.length, Date.now()];
    say(`${fewest} to go`);
  }
  return problems;
}

export async function judge(studies, ris, { services, archiveUrl, more }, say) {
  const look = () => unfinished(studies, ris, services[0]).then((found) => (found.length > 0 ? found : more()));
  const problems = await settle(studies, look, say);

  let reports = 0;
  for (const study of problems.length === 0 ? studies : []) {
    const stored = await reportsIn(archiveUrl, study.studyUid);
    reports += stored.length;
    for await (const problem of disagreements(study, ris, services[0], stored)) problems.push(problem);
  }
  const exits = await Promise.all(services.map((service) => service.running() && service.halt('SIGTERM')));
  services.forEach(({ name, log }, index) => {
    if (exits[index] !== 0) problems.push(`${name} did not drain:\n${log().slice(-2000)}`);
    if (log().includes(FAMILY_NAME)) problems.push(`${name} logged a patient's name`);
    if (/\(node:\d+\) .*Warning/.test(log())) problems.push(`${name} warned: ${/\(node:\d+\) .*/.exec(log())}`);
  });
  const logs = problems.length > 0 ? services.map(({ log }) => log().slice(-3000)) : undefined;
  return { studies: studies.length, reports, problems, logs };
}
