import { averageEnsemble, calibrated, callOf, classifierName, entropy, logit, mean } from '@hilum/core';
import { sigmoid, standardDeviation, unconditional } from '@hilum/core';
import type { ClassifierOutput, Finding, Manifest } from '@hilum/core';
import { sha256 } from '../digest.ts';
import type { Pack } from '../pack/pack.ts';
import { cropCorner } from '../preprocess/crop.ts';
import type { PreparedImage } from '../preprocess/prepare.ts';
import { outputOf, probabilitiesFrom, type GraphOpener } from '../runtime/graph.ts';
import { openGraph } from '../runtime/session.ts';
import { admit, type Admitted } from './gate.ts';
import { localise } from './localise.ts';
import { Member, type MemberReading } from './member.ts';
import type { Reading } from './reading.ts';

type Gate = (pixels: Uint8Array) => Promise<Admitted>;
type Ensemble = (outputs: ClassifierOutput[]) => Promise<number[]>;
type Familiarity = (members: MemberReading[]) => Promise<boolean>;

async function openGate({ files, manifest: { gate } }: Pack): Promise<Gate> {
  if (!gate) return (pixels) => Promise.resolve({ pixels });
  const graph = await openGraph(files.get(gate.model)!);
  return (pixels) => admit(pixels, graph, gate);
}

async function openEnsemble({ files, manifest: { ensemble, findings } }: Pack): Promise<Ensemble> {
  if (ensemble.method !== 'stacked') {
    return (outputs) => Promise.resolve(averageEnsemble(outputs, ensemble.method, findings));
  }
  const graph = await openGraph(files.get(ensemble.model)!);
  return (outputs) =>
    probabilitiesFrom(graph, Float32Array.from(outputs.flatMap((output) => output.probabilities)), findings.length);
}

async function openFamiliarity({ files, manifest: { familiarity } }: Pack): Promise<Familiarity> {
  if (!familiarity) return () => Promise.resolve(false);
  const graph = await openGraph(files.get(familiarity.model)!);
  return async (members) => {
    const data = members.find(({ name }) => name === familiarity.member)!.embedding;
    const distance = outputOf(await graph({ data, shape: [data.length] }), 'distance', 1).data[0]!;
    return distance > familiarity.maxDistance;
  };
}

/** Six significant digits: more than float32 models give, and few enough for a DICOM decimal string. */
function rounded(value: number): number {
  return Number(value.toPrecision(6));
}

function findingsOf(
  specs: Manifest['findings'],
  { outputs, scores, sampledScores }: Pick<Reading, 'outputs' | 'scores' | 'sampledScores'>,
): Finding[] {
  const probabilities = calibrated(scores, specs).map(rounded);
  if (!probabilities.every(Number.isFinite)) throw new Error('The pack gave a result that is not a number.');
  const sampled = sampledScores.map((sample) => calibrated(sample, specs));
  return specs.map(({ name, threshold, band }, index) => {
    const samples = sampled.map((sample) => sample[index]!);
    const probability = probabilities[index]!;
    return {
      name,
      probability,
      call: callOf(probability, band),
      std: rounded(standardDeviation(samples)),
      entropy: rounded(entropy(mean(samples))),
      threshold,
      band,
      members: Object.fromEntries(
        outputs.map((output) => [classifierName(output), rounded(output.probabilities[index]!)]),
      ),
    };
  });
}

/** A pack, ready to read images on this thread. */
export class Model {
  private constructor(
    private readonly manifest: Manifest,
    private readonly gate: Gate,
    private readonly members: Member[],
    private readonly ensemble: Ensemble,
    private readonly isUnfamiliar: Familiarity,
  ) {}

  static async open(pack: Pack, openCnn: GraphOpener = (file) => openGraph(pack.files.get(file)!)): Promise<Model> {
    const members = await Promise.all(pack.manifest.members.map((spec) => Member.open(pack, spec, openCnn)));
    return new Model(
      pack.manifest,
      await openGate(pack),
      members,
      await openEnsemble(pack),
      await openFamiliarity(pack),
    );
  }

  /** `located` says which findings get a heat map: `flagged` leaves out those called absent. */
  async read(image: PreparedImage, located: 'all' | 'flagged'): Promise<Reading> {
    const { manifest } = this;
    const { pixels, correction } = await this.gate(image.pixels);
    const corner = cropCorner(pixels, manifest.crop);
    const seed = sha256(pixels);
    const members = await Promise.all(this.members.map((member) => member.read(pixels, corner, seed)));

    const outputs = members.flatMap((member) => member.outputs);
    const combined = await this.ensemble(outputs);
    const scores = unconditional(combined, manifest);
    // Only the heads learnt under dropout, so each sample moves the ensemble's logit as far as it moves theirs.
    const logits = combined.map(logit);
    const sampledScores = Array.from({ length: manifest.dropout.samples }, (_, sample) =>
      unconditional(
        logits.map((value, index) =>
          sigmoid(value + mean(members.map(({ logitShifts }) => logitShifts[sample]![index]!))),
        ),
        manifest,
      ),
    );

    const placement = { frame: image.frame, quarterTurns: correction?.quarterTurns ?? 0 };
    const findings = findingsOf(manifest.findings, { outputs, scores, sampledScores }).map((finding, index) =>
      located === 'all' || finding.call !== 'absent' ? { ...finding, ...localise(members, index, placement) } : finding,
    );
    const unfamiliar = await this.isUnfamiliar(members);
    return { image: image.source, outputs, scores, sampledScores, findings, correction, unfamiliar };
  }
}
