import { selectionTagsOf, type SelectionTags } from '../selection/selection-tags.ts';
import { kindOfSopClass } from '../selection/sop-classes.ts';
import type { SourceImage } from '../source-image.ts';
import type { Dataset } from './dataset.ts';
import { DICTIONARY } from './dictionary.ts';
import { cutShort } from './element-reader.ts';
import { openEnvelope } from './envelope.ts';
import { sourceImageOf } from './identity.ts';

/** It holds views of the bytes that it was read from, which must not change while it is in use. */
export interface DicomFile {
  source: SourceImage;
  tags: SelectionTags;
  transferSyntaxUid: string | undefined;
  dataset: Dataset;
}

/** Reads the header and finds the pixels, without decoding them. Throws a `Refusal` for a file that cannot be read. */
export function readDicom(bytes: Uint8Array): DicomFile {
  const envelope = openEnvelope(bytes);
  const { meta, dataset, highestTag } = envelope;
  const source = sourceImageOf(envelope, bytes);
  // A cut between two elements leaves a well-formed file, but no image's header ends this early.
  const endsEarly = highestTag < DICTIONARY.PixelRepresentation[0];
  if (endsEarly && kindOfSopClass(source.sopClassUid) === 'radiograph') throw cutShort();
  return {
    source,
    tags: { ...selectionTagsOf(dataset), SOPClassUID: source.sopClassUid },
    transferSyntaxUid: meta.text('TransferSyntaxUID'),
    dataset,
  };
}
