import { execFile } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { freePorts, startServer, temporaryFolder } from './server.js';

const POM = fileURLToPath(new URL('pom.xml', import.meta.url));
const SMALL_JVM = ['-Xmx256m', '-XX:+UseSerialGC', '-XX:TieredStopAtLevel=1'];
const run = promisify(execFile);

/** The folder of the broker's jars, which Maven fetches the first time. */
export async function fetchKafka() {
  const digest = createHash('sha256').update(readFileSync(POM)).digest('hex').slice(0, 8);
  const jars = join(POM, '../../../.cache', `kafka-${digest}`);
  if (existsSync(jars)) return jars;
  const partial = `${jars}.${process.pid}`;
  await run('mvn', ['-q', '-B', '-f', POM, 'dependency:copy-dependencies', `-DoutputDirectory=${partial}`]);
  if (existsSync(jars)) rmSync(partial, { recursive: true });
  else renameSync(partial, jars);
  return jars;
}

/** A second listener, with TLS and SASL. `pem` is a file that holds the key and its certificate. */
function secureListener({ pem, username, password }) {
  const module = 'org.apache.kafka.common.security';
  const scram = `${module}.scram.ScramLoginModule required;`;
  return {
    'sasl.enabled.mechanisms': 'PLAIN,SCRAM-SHA-256,SCRAM-SHA-512',
    'listener.name.sasl_ssl.plain.sasl.jaas.config': `${module}.plain.PlainLoginModule required user_${username}="${password}";`,
    'listener.name.sasl_ssl.scram-sha-256.sasl.jaas.config': scram,
    'listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config': scram,
    'ssl.keystore.type': 'PEM',
    'ssl.keystore.location': pem,
  };
}

/**
 * One node, as broker and controller, or a second broker `beside` such a one. It creates no topic by itself, like most in
 * production.
 */
export async function startKafka({ secure, beside } = {}) {
  const java = [...SMALL_JVM, '-cp', join(await fetchKafka(), '*')];
  const folder = temporaryFolder('kafka');
  const [port, controllerPort, securePort] = await freePorts(3);
  const listeners = [`PLAINTEXT://127.0.0.1:${port}`, ...(secure ? [`SASL_SSL://localhost:${securePort}`] : [])];
  const cluster = beside?.cluster ?? { id: randomBytes(16).toString('base64url'), controllerPort };
  const properties = {
    'process.roles': beside ? 'broker' : 'broker,controller',
    'node.id': beside ? 2 : 1,
    'controller.quorum.voters': `1@127.0.0.1:${cluster.controllerPort}`,
    'controller.listener.names': 'CONTROLLER',
    listeners: [...listeners, ...(beside ? [] : [`CONTROLLER://127.0.0.1:${controllerPort}`])].join(),
    'advertised.listeners': listeners.join(),
    'listener.security.protocol.map': 'PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,CONTROLLER:PLAINTEXT',
    'log.dirs': join(folder, 'data'),
    'auto.create.topics.enable': false,
    'offsets.topic.replication.factor': 1,
    'offsets.topic.num.partitions': 1,
    'group.initial.rebalance.delay.ms': 0,
    'group.min.session.timeout.ms': 1000,
    'broker.heartbeat.interval.ms': 500,
    'broker.session.timeout.ms': 5000,
    'log.cleaner.dedupe.buffer.size': 2 ** 22,
    ...(secure && secureListener(secure)),
  };
  const file = join(folder, 'server.properties');
  const lines = Object.entries(properties).map((entry) => entry.join('='));
  writeFileSync(file, lines.join('\n'));

  const users = (secure ? [256, 512] : []).map(
    (bits) => `--add-scram=SCRAM-SHA-${bits}=[name=${secure.username},password=${secure.password}]`,
  );
  await run('java', [...java, 'kafka.tools.StorageTool', 'format', `--cluster-id=${cluster.id}`, '-c', file, ...users]);

  let starts = 0;
  const server = await startServer({
    folder,
    command: 'java',
    args: [...java, 'kafka.Kafka', file],
    isUp: async () => {
      const count = readFileSync(join(folder, 'output.log'), 'utf8').split('Kafka Server started').length - 1;
      return count > starts && (starts = count);
    },
  });
  const broker = `127.0.0.1:${port}`;
  return { ...server, cluster, broker, secureBroker: `localhost:${securePort}`, env: { HILUM_KAFKA_BROKERS: broker } };
}
