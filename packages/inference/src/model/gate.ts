import { PREPARED_SIDE, Refusal, type Manifest } from '@hilum/core';
import { modelInput } from '../preprocess/crop.ts';
import { corrected, type Correction } from '../preprocess/orientation.ts';
import { outputOf, type Graph } from '../runtime/graph.ts';

type Limits = NonNullable<Manifest['gate']>;

export interface Admitted {
  /** Upright, with bone bright. */
  pixels: Uint8Array;
  correction?: Correction;
}

function unclear(): Refusal {
  return new Refusal('unclear-orientation', 'It is not clear which way up this chest lies, or whether it is inverted.');
}

/** What the picture needs, if anything, to be an upright frontal chest. */
async function correctionFor(pixels: Uint8Array, graph: Graph, limits: Limits): Promise<Correction | undefined> {
  const data = modelInput(pixels, { x: 0, y: 0 }, PREPARED_SIDE);
  const outputs = await graph({ data, shape: [1, PREPARED_SIDE, PREPARED_SIDE] });
  const [frontal = 0, lateral = 0, other = 0] = outputOf(outputs, 'view', 3).data;
  if (!(frontal >= limits.minFrontal)) {
    throw lateral > Math.max(frontal, other)
      ? new Refusal('lateral-view', 'The picture looks like a lateral view; only frontal chests are read.')
      : new Refusal('not-frontal-chest', 'The picture does not look like a frontal chest radiograph.');
  }
  const turns = outputOf(outputs, 'turns', 4).data;
  const quarterTurns = turns.indexOf(Math.max(...turns));
  const inversion = outputOf(outputs, 'inverted', 1).data[0]!;
  if (Math.min(turns[quarterTurns]!, Math.max(inversion, 1 - inversion)) < limits.minOrientation) throw unclear();
  const inverted = inversion > 0.5;
  return quarterTurns > 0 || inverted ? { quarterTurns, inverted } : undefined;
}

/** Lets only frontal chests through. One that was put right must then pass as it lies. */
export async function admit(pixels: Uint8Array, graph: Graph, limits: Limits): Promise<Admitted> {
  const correction = await correctionFor(pixels, graph, limits);
  if (!correction) return { pixels };
  const upright = corrected(pixels, correction);
  if (await correctionFor(upright, graph, limits)) throw unclear();
  return { pixels: upright, correction };
}
