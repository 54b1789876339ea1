import { parentPort, workerData, type MessagePort } from 'node:worker_threads';
import { expose } from 'comlink';
import type { DeviceCall, DeviceSettings } from './device.ts';
import type { Graph } from './graph.ts';
import { openGraph } from './session.ts';

const { cnns, provider } = workerData as DeviceSettings;
const graphs = new Map<string, Graph>();
for (const { file, model, side } of cnns) {
  const graph = await openGraph(model, provider);
  // cuDNN loads only at the first convolution, and a missing library must show at the start.
  await graph({ data: new Float32Array(side ** 2), shape: [1, side, side] });
  graphs.set(file, graph);
}

const call: DeviceCall = (file, input) => graphs.get(file)!(input);
parentPort!.on('message', (port: MessagePort) => {
  expose(call, port);
});
parentPort!.postMessage('ready');
