import { byImportance, RESEARCH_NOTICE, type Analysis, type Box, type Finding } from '@hilum/core';
import { callCode, code, dcm, findingCode, hilum, labelCode, priorityCode, sct, shortLabel } from './codes.ts';
import {
  coded,
  container,
  image,
  imageRegion,
  numeric,
  percentage,
  template,
  text,
  uidReference,
} from './content-items.ts';
import type { Item } from './encoding.ts';
import {
  ANALYSIS_RECORD,
  encodeRecord,
  FINDING_RECORD,
  HEAT_MAP_RECORD,
  MANUFACTURER,
  RECORDS,
} from './record-format.ts';
import { modelName } from './result-header.ts';
import { summaryOf } from './summary.ts';
import { derivedUid } from './uids.ts';

/** TID 1204, 1002 and 1004. */
function context({ pack }: Analysis): Item[] {
  return [
    coded(
      'HAS CONCEPT MOD',
      dcm('121049', 'Language of Content Item and Descendants'),
      code('en', 'RFC5646', 'English'),
    ),
    coded('HAS OBS CONTEXT', dcm('121005', 'Observer Type'), dcm('121007', 'Device')),
    uidReference(dcm('121012', 'Device Observer UID'), derivedUid('device', pack.digest)),
    text('HAS OBS CONTEXT', dcm('121013', 'Device Observer Name'), MANUFACTURER),
    text('HAS OBS CONTEXT', dcm('121014', 'Device Observer Manufacturer'), MANUFACTURER),
    text('HAS OBS CONTEXT', dcm('121015', 'Device Observer Model Name'), modelName(pack.name)),
    coded('HAS CONCEPT MOD', dcm('121058', 'Procedure reported'), sct('399208008', 'Plain chest X-ray')),
  ];
}

function findingItem({ name, call, probability }: Finding): Item {
  const concept = call === 'absent' ? sct('373572006', 'Clinical finding absent') : dcm('121071', 'Finding');
  // Beside the finding, the site would be printed by stock OHIF as a bare code on the image.
  const site = (): Item => coded('HAS CONCEPT MOD', sct('363698007', 'Finding Site'), sct('816094009', 'Chest'));
  return coded('CONTAINS', concept, findingCode(name), [
    ...(call === 'absent' ? [] : [site()]),
    percentage('HAS PROPERTIES', dcm('111012', 'Certainty of Finding'), probability),
  ]);
}

function clipped({ x, y, width, height }: Box, bounds: Box): Box {
  const within = (value: number, limit: number): number => Math.min(Math.max(value, 0), limit);
  const [left, top] = [within(x, bounds.width), within(y, bounds.height)];
  return {
    x: left,
    y: top,
    width: within(x + width, bounds.width) - left,
    height: within(y + height, bounds.height) - top,
  };
}

/**
 * TID 1410 groups. Stock OHIF needs a region in every group and draws them all, so only flagged findings are groups.
 * Where there is none, one group says so from the image's corner, since OHIF writes to the right of a region.
 */
function measurements(analysis: Analysis, reportUid: string, reference: Item): Item {
  const wholeImage = { x: 0, y: 0, ...analysis.image };
  const selectedFrom = image('SELECTED FROM', reference);
  const groupTemplate = template('1410');
  const group = (index: number, label: string, items: Item[], region: Box): Item =>
    container(
      dcm('125007', 'Measurement Group'),
      [
        text('HAS OBS CONTEXT', dcm('112039', 'Tracking Identifier'), label),
        uidReference(dcm('112040', 'Tracking Unique Identifier'), derivedUid('tracking', reportUid, String(index))),
        ...items,
        imageRegion(clipped(region, wholeImage), selectedFrom),
      ],
      { ...groupTemplate, ObservationUID: derivedUid('observation', reportUid, String(index)) },
    );

  const groups = byImportance(analysis.findings).flatMap((finding, index) => {
    const { name, call, probability, region } = finding;
    if (call === 'absent') return [];
    const items = [
      findingItem(finding),
      percentage('CONTAINS', labelCode(name, call), probability),
      coded('CONTAINS', hilum('CALL', 'Call'), callCode(call)),
    ];
    return group(index, shortLabel(name), items, region ?? wholeImage);
  });
  if (groups.length === 0) {
    const name = hilum('NOTHING-FLAGGED', 'Nothing flagged, which does not mean normal. Checked');
    const checked = numeric('CONTAINS', name, String(analysis.findings.length), code('{findings}', 'UCUM', 'findings'));
    groups.push(group(0, 'Nothing flagged', [checked], { x: 0, y: 0, width: 1, height: 1 }));
  }

  return container(dcm('126010', 'Imaging Measurements'), [
    text('HAS CONCEPT MOD', dcm('111001', 'Algorithm Name'), modelName(analysis.pack.name)),
    text('HAS CONCEPT MOD', dcm('111003', 'Algorithm Version'), modelName(analysis.pack.version)),
    ...groups,
  ]);
}

function evaluations(analysis: Analysis): Item {
  return container(code('C0034375', 'UMLS', 'Qualitative Evaluations'), [
    text('CONTAINS', hilum('SUMMARY', 'Summary'), summaryOf(analysis)),
    text('CONTAINS', hilum('NOTICE', 'Notice'), RESEARCH_NOTICE),
    coded('CONTAINS', hilum('PRIORITY', 'Reading priority'), priorityCode(analysis.priority)),
    ...analysis.findings.filter(({ call }) => call === 'absent').map(findingItem),
  ]);
}

/** Several short texts, because an archive may leave a long one out of the metadata that a viewer reads. */
function records({ findings, ...analysis }: Analysis): Item {
  return container(hilum(RECORDS, 'Records for software'), [
    text('CONTAINS', hilum(ANALYSIS_RECORD, 'Analysis record'), encodeRecord(analysis)),
    ...findings.map(({ heatMap, ...finding }) =>
      text(
        'CONTAINS',
        hilum(FINDING_RECORD, 'Finding record'),
        encodeRecord(finding),
        heatMap && [text('HAS PROPERTIES', hilum(HEAT_MAP_RECORD, 'Heat map record'), encodeRecord(heatMap))],
      ),
    ),
  ]);
}

/** The children of TID 1500's root. */
export function contentTree(analysis: Analysis, reportUid: string, reference: Item): Item[] {
  return [
    ...context(analysis),
    container(dcm('111028', 'Image Library'), [
      container(dcm('126200', 'Image Library Group'), [image('CONTAINS', reference)]),
    ]),
    measurements(analysis, reportUid, reference),
    evaluations(analysis),
    records(analysis),
  ];
}
