import { MessageChannel, parentPort } from 'node:worker_threads';
import { wrap } from 'comlink';
import type { DeviceCall } from './device.ts';
import type { GraphOpener } from './graph.ts';

/** For an analysis thread: graphs that run on the pool's device thread. The pool hands the port on. */
export function remoteGraphs(): GraphOpener {
  const { port1, port2 } = new MessageChannel();
  parentPort!.postMessage(port2, [port2]);
  const call = wrap<DeviceCall>(port1);
  return (file) => Promise.resolve((input) => call(file, input));
}
