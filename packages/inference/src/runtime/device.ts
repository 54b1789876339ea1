import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Worker, type MessagePort } from 'node:worker_threads';
import { inputSide, messageOf, UsageError } from '@hilum/core';
import { installedPath } from '../installation.ts';
import type { Pack } from '../pack/pack.ts';
import type { Outputs, Provider, Values } from './graph.ts';

export const DEVICES = ['auto', 'cpu', 'cuda'] as const;
export type DeviceChoice = (typeof DEVICES)[number];

export interface DeviceSettings {
  cnns: { file: string; model: Uint8Array; side: number }[];
  provider: Provider;
}

export type DeviceCall = (file: string, input: Values) => Promise<Outputs>;

/** One thread that runs the CNNs in batches for all the analysis threads, so that a GPU holds the weights once. */
export class Device {
  alive = true;

  private constructor(
    private readonly thread: Worker,
    readonly provider: Provider,
  ) {
    for (const end of ['error', 'exit']) thread.on(end, () => (this.alive = false));
  }

  static async open({ files, manifest }: Pack, provider: Provider): Promise<Device> {
    const workerData: DeviceSettings = {
      cnns: manifest.members.map((member) => ({
        file: member.embedding,
        model: files.get(member.embedding)!,
        side: inputSide(member),
      })),
      provider,
    };
    const thread = new Worker(installedPath('dist/device-thread.js'), { workerData, execArgv: [] });
    await once(thread, 'message');
    return new Device(thread, provider);
  }

  /** Answers the calls that an analysis thread makes on this port. */
  serve(port: MessagePort): void {
    this.thread.postMessage(port, [port]);
  }

  /** Work that outlasts its deadline fails, and the device counts as dead, so that the probes get a restart. */
  async watch<T>(work: Promise<T>, deadlineMs: number): Promise<T> {
    let timer: NodeJS.Timeout | undefined;
    const overdue = new Promise<never>((_, reject) => {
      timer = setTimeout(() => {
        this.alive = false;
        reject(new Error('The device, or a thread that feeds it, has stopped answering.'));
      }, deadlineMs);
    });
    try {
      return await Promise.race([work, overdue]);
    } finally {
      clearTimeout(timer);
    }
  }

  async close(): Promise<void> {
    await this.thread.terminate();
  }
}

function hasCudaProvider(): boolean {
  const runtime = dirname(createRequire(import.meta.url).resolve('onnxruntime-node/package.json'));
  return existsSync(join(runtime, 'bin/napi-v6', process.platform, process.arch, 'libonnxruntime_providers_cuda.so'));
}

/** The GPU where it is wanted and works. Otherwise the CPU, with the reason where `auto` found CUDA and it failed. */
export async function openGpu(pack: Pack, choice: DeviceChoice): Promise<{ device?: Device; cudaError?: string }> {
  if (choice === 'cpu' || (choice === 'auto' && !hasCudaProvider())) return {};
  try {
    return { device: await Device.open(pack, 'cuda') };
  } catch (error) {
    if (choice === 'auto') return { cudaError: messageOf(error) };
    throw new UsageError(
      `CUDA was asked for, and does not work here. Use the CUDA image on a machine with an NVIDIA GPU, or the device "cpu". ${messageOf(error)}`,
    );
  }
}
