import { startKafka } from './kafka.js';
import { startOrthanc } from './orthanc.js';
import { startPostgres } from './postgres.js';

export const SERVERS = { kafka: startKafka, postgres: startPostgres, orthanc: startOrthanc };

/** Gives each server by its name, `env` with the settings that point Hilum at them, and `stop`. */
export async function startServers(names = Object.keys(SERVERS)) {
  const results = await Promise.allSettled(names.map((name) => SERVERS[name]()));
  const servers = results.map(({ value }) => value);
  const stop = () => Promise.all(servers.map((server) => server?.stop()));
  const failure = results.find(({ status }) => status === 'rejected');
  if (failure) {
    await stop();
    throw failure.reason;
  }
  return {
    ...Object.fromEntries(names.map((name, index) => [name, servers[index]])),
    env: Object.assign({}, ...servers.map(({ env }) => env)),
    stop,
  };
}
