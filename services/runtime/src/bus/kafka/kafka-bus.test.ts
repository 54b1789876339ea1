import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import * as z from 'zod';
import { startKafka } from '../../../../../scripts/servers/kafka.js';
import { collect, numbered, testBusContract } from '../../../../../test/support/bus-contract.ts';
import { makeCertificate } from '../../../../../test/support/certificate.ts';
import { describeWith, scratchFolder } from '../../../../../test/support/outside.ts';
import { testRuntime } from '../../../../../test/support/runtime.ts';
import { until } from '../../../../../test/support/waiting.ts';
import { NEEDS } from '../../../../../test/support/servers.ts';
import { checkKafka, openKafkaBus } from '../open-kafka.ts';
import { kafkaClient } from './client.ts';

describeWith([...NEEDS.kafka, 'kcat', 'openssl'], 'the bus on a real broker', () => {
  const folder = scratchFolder();
  const login = { username: 'hilum', password: 'made-for-this-test' };
  let kafka, certificate, prefix;
  const runtimes = [];
  let tests = 0;

  beforeAll(async () => {
    certificate = makeCertificate(folder);
    kafka = await startKafka({ secure: { pem: certificate.pem, ...login } });
  }, 300_000);
  beforeEach(() => (prefix = `t${++tests}.`));
  afterEach(() => Promise.all(runtimes.splice(0).map((runtime) => runtime.stop())));
  afterAll(() => kafka?.stop());

  function runtimeWith(env = {}) {
    const usual = { HILUM_KAFKA_PREFIX: prefix, HILUM_KAFKA_PARTITIONS: '2', HILUM_KAFKA_SESSION_TIMEOUT: '3s' };
    runtimes.push(testRuntime({ ...kafka.env, ...usual, ...env }));
    return runtimes.at(-1);
  }
  const open = (env) => openKafkaBus(runtimeWith(env));
  const reaches = (runtime, probe, status) =>
    until(`${probe} to be ${status}`, async () => (await runtime.probes.run(probe)).status === status);
  const kcat = (input, ...args) =>
    execFileSync('kcat', ['-P', '-b', kafka.broker, '-t', `${prefix}study-arrived`, ...args], { input });

  async function withAdmin(work) {
    const admin = kafkaClient(runtimeWith().settings).admin();
    await admin.connect();
    return work(admin).finally(() => admin.disconnect());
  }

  testBusContract(open);

  test('reads every codec, as librdkafka and as the broker write it', async () => {
    const bus = await open();
    const { reach, handled } = await collect(bus);
    const padding = Array.from({ length: 9000 }, (_, index) => `${(index * index) % 977}`).join();
    const codecs = ['gzip', 'snappy', 'lz4', 'zstd'];
    const lines = [1, 2, 3, 4, 5].map((n) => `${JSON.stringify({ n, padding })}\n`).join('');
    for (const codec of codecs) kcat(lines, '-z', codec);
    await reach(20);

    const topics = ['image-requested', 'image-backfill', 'image-analysed', 'study-triaged'];
    const compressed = topics.map((topic, index) => ({
      topic: `recompressed.${topic}`,
      configEntries: [{ name: 'compression.type', value: codecs[index] }],
    }));
    await withAdmin((admin) => admin.createTopics({ topics: compressed, waitForLeaders: false }));
    const other = await open({ HILUM_KAFKA_PREFIX: 'recompressed.' });
    const second = await collect(other, { topics });
    await other.publish(topics.flatMap((topic) => [1, 2, 3].map((n) => ({ topic, key: '', event: { n, padding } }))));
    await second.reach(12);
    expect(new Set([...handled, ...second.handled].map((event) => event.padding))).toEqual(new Set([padding]));
  });

  test('dead-letters bytes that are not JSON, with their place', async () => {
    const bus = await open();
    const letters = await collect(bus, { group: 'letters', topics: ['dead-letter'], schema: z.any() });
    const { reach } = await collect(bus);
    kcat(
      Buffer.concat([Buffer.from('k:\xff{\nk:\n', 'latin1'), Buffer.from('k:\uFEFF{"n":1}\n')]),
      '-K:',
      '-Z',
      '-p',
      '1',
    );
    await Promise.all([reach(1), letters.reach(2)]);
    expect(letters.handled.map(({ partition, offset, reason }) => [partition, offset, reason]).sort()).toEqual([
      [1, '0', 'The message is not JSON.'],
      [1, '1', 'The message is not JSON.'],
    ]);
  });

  test('a job that outlasts the session runs once, and no commit passes it', async () => {
    const runtime = runtimeWith();
    const bus = await openKafkaBus(runtime);
    const committed = async () => {
      const [{ partitions }] = await withAdmin((admin) =>
        admin.fetchOffsets({ groupId: `${prefix}test`, topics: [`${prefix}study-arrived`] }),
      );
      return Math.max(...partitions.map(({ offset }) => Number(offset)));
    };
    let release;
    const held = new Promise((resolve) => (release = resolve));
    const { reach, numbers } = await collect(bus, { handle: ({ n }) => n === 2 && held });
    await bus.publish(numbered('study-arrived', 5).map((message) => ({ ...message, key: 'same' })));
    await reach(4);
    await sleep(5000);
    expect(await committed()).toBe(2);
    expect((await runtime.probes.run('ready')).status).toBe('ok');
    release();
    await until('the commit', async () => (await committed()) === 5, { everyMs: 300 });
    expect(numbers()).toEqual([0, 1, 2, 3, 4]);
  });

  test('sends more at once than a broker takes in one batch', async () => {
    const bus = await open();
    const padding = 'x'.repeat(900);
    await bus.publish(numbered('image-requested', 1500).map((each) => ({ ...each, key: '', event: { padding } })));
    const ends = await withAdmin((admin) => admin.fetchTopicOffsets(`${prefix}image-requested`));
    expect(Math.max(...ends.map(({ high }) => Number(high)))).toBe(1500);
  });

  test.each(['plain', 'scram-sha-256', 'scram-sha-512'])(
    'logs in by %s over TLS, with a private CA',
    async (mechanism) => {
      const bus = await open({ ...secure(), HILUM_KAFKA_MECHANISM: mechanism });
      await bus.publish(numbered('study-arrived', 1));
      const { reach, numbers } = await collect(bus);
      await reach(1);
      expect(numbers()).toEqual([0]);
    },
  );

  function secure() {
    return {
      HILUM_KAFKA_BROKERS: kafka.secureBroker,
      HILUM_KAFKA_USERNAME: login.username,
      HILUM_KAFKA_PASSWORD: login.password,
      HILUM_CA: certificate.cert,
    };
  }

  test('a wrong password or an unknown CA stops the start, and names the setting', async () => {
    await expect(open({ ...secure(), HILUM_KAFKA_PASSWORD: 'wrong' })).rejects.toThrow(
      /refused the login.*HILUM_KAFKA_USERNAME/,
    );
    await expect(open({ ...secure(), HILUM_CA: '' })).rejects.toThrow(/TLS to Kafka failed.*HILUM_CA/);
    const plaintext = runtimeWith({ HILUM_KAFKA_BROKERS: kafka.secureBroker });
    await expect(checkKafka(plaintext.settings)).rejects.toThrow(/HILUM_KAFKA_TLS/);
  });

  test('the check creates nothing', async () => {
    const { settings } = runtimeWith();
    await checkKafka(settings);
    expect(await checkKafka(settings)).toBe('Connected; 6 topics will be created.');
  });

  test('a consumer that cannot run, though the broker is up, fails the liveness probe', async () => {
    // The broker refuses a session this short.
    const runtime = runtimeWith({ HILUM_KAFKA_SESSION_TIMEOUT: '300ms' });
    await collect(await openKafkaBus(runtime));
    await reaches(runtime, 'live', 'failing');
    expect((await runtime.probes.run('live')).checks).toEqual({ 'bus:test:alive': 'failing' });
  });

  test('rides out a crash of the broker, unready but alive, and can start during one', async () => {
    const runtime = runtimeWith();
    const bus = await openKafkaBus(runtime);
    const { reach, numbers } = await collect(bus);
    await bus.publish(numbered('study-arrived', 5));
    await reach(5);

    await kafka.halt();
    await reaches(runtime, 'ready', 'failing');
    await expect(bus.publish(numbered('study-arrived', 1, 99))).rejects.toThrow(/Kafka cannot be reached/);
    const late = await collect(await open(), { group: 'late' });
    expect((await runtime.probes.run('ready', ['bus'])).status).toBe('ok');

    await kafka.start();
    await reaches(runtime, 'ready', 'ok');
    await bus.publish(numbered('study-arrived', 5, 5));
    await until('the rest', () => new Set(numbers()).size === 10);
    await late.reach(10);
    expect([...new Set(numbers())]).toEqual([...Array(10).keys()]);
  });

  // Last, as the cluster remembers the second broker.
  test('loses none of its backlog when a leader moves', async () => {
    const second = await startKafka({ beside: kafka });
    const topic = `${prefix}study-arrived`;
    const onBrokers = (...ids) => ids.map((id, partition) => ({ partition, replicas: [id] }));
    try {
      const bus = await open({ HILUM_KAFKA_PARTITIONS: '4' });
      const assign = (...ids) =>
        withAdmin((admin) =>
          admin.alterPartitionReassignments({ topics: [{ topic, partitionAssignment: onBrokers(...ids) }] }),
        );
      await assign(1, 2, 2, 2);
      let release;
      const held = new Promise((resolve) => (release = resolve));
      const { numbers } = await collect(bus, { concurrency: 1, handle: () => held });
      await reaches(runtimes[0], 'ready', 'ok');

      const sendings = [];
      const send = (n) => bus.publish([{ topic: 'study-arrived', key: `${n}`, event: { n } }]).catch(() => send(n));
      for (let n = 0; n < 200; n++) {
        sendings.push(send(n));
        if (n % 50 === 49) await assign(n % 100 === 49 ? 2 : 1, 2, 2, 2);
        await sleep(25);
      }
      await Promise.all(sendings);
      release();
      await until('every message', () => new Set(numbers()).size === 200, { timeoutMs: 30_000 });
      expect([...new Set(numbers())]).toEqual([...Array(200).keys()]);
    } finally {
      await Promise.all(runtimes.splice(0).map((runtime) => runtime.stop()));
      await second.stop();
    }
  });
});
