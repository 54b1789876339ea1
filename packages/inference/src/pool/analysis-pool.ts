import { availableParallelism } from 'node:os';
import { pathToFileURL } from 'node:url';
import { MessagePort } from 'node:worker_threads';
import { DEFAULT_RULES, messageOf, refusedBy, UsageError, type Refused, type TriageRule } from '@hilum/core';
import { ownedMemory, type SelectionRules } from '@hilum/dicom';
import pLimit, { type LimitFunction } from 'p-limit';
import { Piscina } from 'piscina';
import { sha256 } from '../digest.ts';
import type { Input } from '../input/input.ts';
import { installedPath } from '../installation.ts';
import { loadPack, type Pack } from '../pack/pack.ts';
import { Device, openGpu, type DeviceChoice } from '../runtime/device.ts';
import type { Provider } from '../runtime/graph.ts';
import type { AnalysisOutcome, PreparationOutcome, Products, ReadingOutcome, ThreadSettings } from './tasks.ts';

export interface PoolOptions extends SelectionRules {
  /** A folder, `hf://OWNER/NAME@COMMIT`, or a loaded pack. `false` opens a pool that can only prepare images. */
  pack?: string | Pack | false;
  /** The most cores to use. Threads start as work arrives. */
  threads?: number;
  rules?: readonly TriageRule[];
  /** Where the CNNs run: `cpu` unless given. The pool closes a `Device` that it is handed. */
  device?: DeviceChoice | Device;
}

/** Far beyond the slowest image within the limits: a decoder that has hung is stopped, and its thread replaced. */
const DEADLINE_MS = 120_000;
/** A thread decodes further images while these wait for the device. */
const IMAGES_A_THREAD_WITH_DEVICE = 8;

/** Threads that each hold the pack and take an image from bytes to report, off the event loop. */
export class AnalysisPool {
  /** Work waits here and not in the threads' queue, so that an image's deadline does not run while it waits. */
  private readonly admit: LimitFunction;

  private constructor(
    private readonly threads: Piscina,
    private readonly settings: ThreadSettings,
    private readonly device: Device | undefined,
    /** Why `auto` fell back on the CPU, where the CUDA provider is installed. */
    readonly cudaError: string | undefined,
  ) {
    this.admit = pLimit(device ? this.width : threads.maxThreads);
  }

  static async open(options: PoolOptions = {}): Promise<AnalysisPool> {
    // Or ONNX Runtime reports the machine and its use to Microsoft. A worker thread cannot set this for native code.
    process.env.ORT_DISABLE_TELEMETRY = '1';
    const { pack: wanted, threads = Infinity, rules = DEFAULT_RULES, minAgeYears, device: choice = 'cpu' } = options;
    const pack = wanted === false ? undefined : typeof wanted === 'object' ? wanted : await loadPack(wanted);
    const { device, cudaError } =
      choice instanceof Device ? { device: choice } : pack ? await openGpu(pack, choice) : {};
    const settings = {
      pack,
      remote: device !== undefined,
      rules,
      policyDigest: sha256(JSON.stringify(rules)),
      selection: { minAgeYears },
    };
    const piscina = new Piscina({
      filename: pathToFileURL(installedPath('dist/analysis-thread.js')).href,
      workerData: settings satisfies ThreadSettings,
      minThreads: 1,
      maxThreads: Math.min(threads, availableParallelism()),
      concurrentTasksPerWorker: device ? IMAGES_A_THREAD_WITH_DEVICE : 1,
      idleTimeout: Infinity,
      recordTiming: false,
      execArgv: [],
    });
    // A thread that dies rejects its task too, and is replaced.
    piscina.on('error', () => undefined);
    piscina.on('message', (port) => {
      if (port instanceof MessagePort) device?.serve(port);
    });
    try {
      await piscina.run(null, { name: 'ready' });
    } catch (error) {
      await piscina.destroy();
      await device?.close();
      throw new UsageError(`The pack could not be started: ${messageOf(error)}`);
    }
    return new AnalysisPool(piscina, settings, device, cudaError);
  }

  get pack(): Pack {
    if (!this.settings.pack) throw new Error('This pool was opened without a pack.');
    return this.settings.pack;
  }

  get policyDigest(): string {
    return this.settings.policyDigest;
  }

  get provider(): Provider {
    return this.device?.provider ?? 'cpu';
  }

  /** An analysis thread that dies is replaced, unless its replacement cannot start. The device thread never is. */
  get healthy(): boolean {
    return this.threads.threads.length > 0 && this.device?.alive !== false;
  }

  /** How many images to have in hand so that no thread waits. */
  get width(): number {
    return (this.device ? 2 * IMAGES_A_THREAD_WITH_DEVICE : 4) * this.threads.maxThreads;
  }

  /** Never rejects: whatever goes wrong with an image is its outcome. `handOver` spares a copy, and may empty `input`. */
  analyse(input: Input, products: Products = {}, { handOver = false } = {}): Promise<AnalysisOutcome> {
    const moved = handOver && typeof input !== 'string' ? ownedMemory([input]) : [];
    return this.run('analyse', { input, ...products }, moved);
  }

  read(input: Input): Promise<ReadingOutcome> {
    return this.run('read', input);
  }

  prepare(input: Input): Promise<PreparationOutcome> {
    return this.run('prepare', input);
  }

  /** Lets running work finish. */
  async close(): Promise<void> {
    await this.threads.close();
    await this.device?.close();
  }

  private async run<Outcome>(
    name: string,
    task: unknown,
    transferList: ArrayBuffer[] = [],
  ): Promise<Outcome | Refused> {
    try {
      return (await this.admit(() =>
        // Piscina gives a task that can be aborted a thread to itself, which would starve a device.
        this.device
          ? this.device.watch(this.threads.run(task, { name, transferList }), DEADLINE_MS)
          : this.threads.run(task, { name, transferList, signal: AbortSignal.timeout(DEADLINE_MS) }),
      )) as Outcome;
    } catch (error) {
      return refusedBy(error);
    }
  }
}
