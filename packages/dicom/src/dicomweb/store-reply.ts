import { jsonOf, textOf, type Reply } from './connection.ts';
import { jsonText, jsonValues, type DicomJson } from './dicom-json.ts';

/** PS3.18 Table I.1-1. */
export const STORE_TAGS = {
  stored: '00081199',
  failed: '00081198',
  sopClassUid: '00081150',
  sopInstanceUid: '00081155',
  failureReason: '00081197',
} as const;

interface XmlDataset {
  DicomAttribute?: { tag?: string; Item?: XmlDataset[]; Value?: (string | { '#text'?: string })[] }[];
}

/** PS3.19 A.1, in which some archives answer whatever they are asked for. */
function fromXml({ DicomAttribute = [] }: XmlDataset): DicomJson {
  return Object.fromEntries(
    DicomAttribute.map(({ tag = '', Item, Value }) => [
      tag,
      { Value: Item?.map(fromXml) ?? Value?.map((value) => (typeof value === 'string' ? value : value['#text'])) },
    ]),
  );
}

async function datasetOf(reply: Reply): Promise<DicomJson | undefined> {
  if (!reply.header('content-type')?.includes('xml')) return [jsonOf(reply)].flat()[0] as DicomJson | undefined;
  const { XMLParser } = await import('fast-xml-parser');
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: '',
    parseTagValue: false,
    processEntities: false,
    removeNSPrefix: true,
    isArray: (name) => ['DicomAttribute', 'Item', 'Value'].includes(name),
  });
  try {
    return fromXml((parser.parse(textOf(reply)) as { NativeDicomModel?: XmlDataset }).NativeDicomModel ?? {});
  } catch {
    return undefined;
  }
}

/** What a STOW-RS reply says of one instance. The status cannot tell: archives answer 200 and store nothing. */
export async function storeOutcome(
  reply: Reply,
  sopInstanceUid: string,
): Promise<{ stored: boolean; failureReason?: number }> {
  const dataset = await datasetOf(reply);
  const listedIn = (sequence: string): DicomJson | undefined =>
    (jsonValues(dataset, sequence) as DicomJson[]).find(
      (item) => jsonText(item, STORE_TAGS.sopInstanceUid) === sopInstanceUid,
    );
  const failure = listedIn(STORE_TAGS.failed);
  if (!failure) return { stored: listedIn(STORE_TAGS.stored) !== undefined };
  return { stored: false, failureReason: Number(jsonText(failure, STORE_TAGS.failureReason)) || undefined };
}

/** Duplicate SOP instance (PS3.7 C.5), and Azure's code for it. */
export function isDuplicate(failureReason: number | undefined): boolean {
  return failureReason === 0x0111 || failureReason === 45070;
}

/** Processing failure, out of resources (PS3.18 Table I.2-2), and Azure's "another upload is in progress". */
export function mayPass(failureReason: number): boolean {
  return failureReason === 0x0110 || failureReason >> 8 === 0xa7 || failureReason === 45071;
}
