import { CALLS, findingLabel } from '@hilum/core';
import * as Plot from '@observablehq/plot';
import type { Estimate } from '../bootstrap.ts';
import { SIGNALS } from '../errors.ts';
import type { Evaluation } from '../evaluate-pack.ts';
import { decimal } from '../figures.ts';
import type { FindingFigures } from '../measure.ts';
import { document, element, type Element } from './markup.ts';
import { contenderName, distinctContenders, labelledFindings, SIGNAL_NAMES, type Section } from './sections.ts';

/** Okabe and Ito's colours, which stay apart for colour-blind readers. */
const COLOURS = ['#0072b2', '#d55e00', '#009e73'] as const;
const [BLUE] = COLOURS;
const GREY = '#9aa3ad';
const WIDE = 860;
const UNIT = { domain: [0, 1], ticks: [0, 0.5, 1], label: null };

function figure(caption: string, options: Plot.PlotOptions, legend: readonly string[] = []): Element {
  const keys = legend.map((name, index) => element('span', { class: 'key', style: `--key: ${COLOURS[index]!}` }, name));
  const plot = Plot.plot({ document, style: { fontSize: '12px' }, ...options }) as Element;
  plot.setAttribute('role', 'img');
  return element('figure', {}, element('figcaption', {}, caption, ...keys), plot);
}

function intervals(
  caption: string,
  named: { name: string; figure: Estimate }[],
  x: Plot.ScaleOptions,
  mark: number,
): Element[] {
  const rows = named.flatMap(({ name, figure }) => (Number.isFinite(figure.value) ? { name, ...figure } : []));
  if (rows.length === 0) return [];
  const marks = [
    Plot.ruleX([mark], { stroke: GREY, strokeDasharray: '4 3' }),
    Plot.ruleY(rows, { y: 'name', x1: 'low', x2: 'high', stroke: BLUE, strokeWidth: 2 }),
    Plot.dot(rows, { y: 'name', x: 'value', fill: BLUE, r: 4 }),
  ];
  const y = { domain: rows.map(({ name }) => name), label: null, tickSize: 0 };
  const size = { width: WIDE, height: 22 * rows.length + 40, marginLeft: 240, marginTop: 4 };
  return [figure(caption, { ...size, x: { grid: true, nice: true, label: null, ...x }, y, marks })];
}

/** One small plot for each finding. */
function panels(
  caption: string,
  findings: readonly FindingFigures[],
  panel: (finding: FindingFigures) => Plot.PlotOptions,
): Element {
  const plots = findings.map((finding) =>
    figure(findingLabel(finding.name), {
      width: 164,
      height: 160,
      marginLeft: 30,
      marginTop: 8,
      marginRight: 12,
      marginBottom: 24,
      ...panel(finding),
    }),
  );
  return element('figure', {}, element('figcaption', {}, caption), element('div', { class: 'panels' }, ...plots));
}

function unitSquare(note: string, ...marks: Plot.Markish[]): Plot.PlotOptions {
  const diagonal = Plot.line([0, 1], {
    x: Plot.identity,
    y: Plot.identity,
    stroke: GREY,
    strokeDasharray: '4 3',
    strokeWidth: 1,
  });
  const corner = Plot.text([note], { frameAnchor: 'bottom-right', dx: -4, dy: -4 });
  return { x: UNIT, y: UNIT, marks: [Plot.frame({ stroke: '#d5dae0' }), diagonal, ...marks, corner] };
}

function findingPlots({ findings }: Evaluation): Element[] {
  const measured = findings.filter(({ roc }) => roc.length > 0);
  const aurocs = measured.map(({ name, auroc }) => ({ name: findingLabel(name), figure: auroc }));
  return [
    ...intervals('AUROC with its 95% interval. The dashed line is chance.', aurocs, {}, 0.5),
    panels('ROC: sensitivity against the false positive rate. The dot is the call of present.', measured, (finding) =>
      unitSquare(
        `AUROC ${decimal(finding.auroc.value)}`,
        Plot.line(finding.roc, { stroke: BLUE }),
        Plot.dot([[finding.negative.present / finding.negatives, finding.sensitivity]], { fill: COLOURS[1] }),
      ),
    ),
    panels(
      'Calibration: how often the label is positive, against the probability. Larger dots hold more images.',
      measured,
      ({ bins, ece }) => ({
        ...unitSquare(
          `ECE ${decimal(ece)}`,
          Plot.dot(bins, { x: 'probability', y: 'frequency', r: 'images', fill: BLUE, fillOpacity: 0.7 }),
        ),
        r: { range: [1, 9] },
      }),
    ),
  ];
}

function confusionPanel({ positive, negative, positives, negatives }: FindingFigures): Plot.PlotOptions {
  const cells = CALLS.flatMap((call) => [
    { call, label: '+', count: positive[call], share: positive[call] / Math.max(1, positives) },
    { call, label: '−', count: negative[call], share: negative[call] / Math.max(1, negatives) },
  ]);
  const place = { x: 'call', y: 'label' };
  const ink = ({ share }: { share: number }): string => (share > 0.6 ? 'white' : 'currentColor');
  return {
    height: 100,
    marginLeft: 16,
    marginRight: 0,
    style: { fontSize: '10.5px' },
    x: { domain: CALLS, label: null, tickSize: 0, padding: 0.04 },
    y: { domain: ['+', '−'], label: null, tickSize: 0, padding: 0.04 },
    color: { type: 'identity' },
    opacity: { domain: [0, 1], range: [0.06, 1] },
    marks: [
      Plot.cell(cells, { ...place, fill: BLUE, fillOpacity: ({ share }: { share: number }) => share }),
      Plot.text(cells, { ...place, text: 'count', fill: ink, fontSize: 12 }),
    ],
  };
}

function comparisonPlots(evaluation: Evaluation): Element[] {
  const rows = distinctContenders(evaluation).map((contender) => ({
    name: contenderName(contender),
    figure: contender.means.all.aurocOverPack,
  }));
  return intervals("Mean AUROC over all findings, less the pack's own, with the paired 95% interval.", rows, {}, 0);
}

function riskPlots({ errors: { signals, band } }: Evaluation): Element[] {
  const lines = SIGNALS.map((signal, index) =>
    Plot.line(signals[signal].riskCoverage, { x: 'coverage', y: 'risk', stroke: COLOURS[index], strokeWidth: 2 }),
  );
  const place = { x: 'coverage', y: 'risk' };
  const options = {
    width: WIDE,
    height: 320,
    marginBottom: 40,
    marginTop: 28,
    x: { domain: [0, 1], tickFormat: '.0%', label: 'Coverage: decisions kept' },
    y: { zero: true, grid: true, tickFormat: '.0%', label: 'Risk: wrong among them' },
    marks: [
      ...lines,
      Plot.dot([band], { ...place, fill: 'currentColor', r: 4 }),
      Plot.text([band], { ...place, text: () => 'uncertain bands', textAnchor: 'end', dx: -8, dy: -8 }),
    ],
  };
  return [
    figure(
      'Risk against coverage.',
      options,
      SIGNALS.map((signal) => SIGNAL_NAMES[signal]),
    ),
  ];
}

function entropyPlots({ dropout }: Evaluation): Element[] {
  const { here, elsewhere } = dropout[0]!;
  const sets = elsewhere && elsewhere.images > 0 ? [here, elsewhere] : [here];
  const marks = sets.map(({ histogram }, index) => {
    const edge = (offset: number) => (_: number, bin: number) => (bin + offset) / histogram.length;
    return Plot.rectY(histogram, {
      x1: edge(0),
      x2: edge(1),
      y: Plot.identity,
      fill: COLOURS[index],
      fillOpacity: 0.55,
      insetLeft: 1,
    });
  });
  const options = {
    width: WIDE,
    height: 240,
    marginBottom: 40,
    marginTop: 28,
    x: { label: 'Mean predictive entropy, in bits' },
    y: { grid: true, tickFormat: '.0%', label: 'Images' },
    marks,
  };
  return [
    figure(
      "Entropy of each image, under the pack's own dropout.",
      options,
      ['Here', 'Elsewhere'].slice(0, sets.length),
    ),
  ];
}

function boxPlots({ findings }: Evaluation): Element[] {
  const rows = findings.flatMap(({ name, peakInBox }) =>
    peakInBox ? { name: findingLabel(name), figure: peakInBox.share } : [],
  );
  return intervals(
    'Share of the boxes that hold the peak. The dashed line is half.',
    rows,
    { domain: [0, 1], tickFormat: '.0%' },
    0.5,
  );
}

function subgroupPlots({ subgroups, means }: Evaluation): Element[] {
  const rows = subgroups.flatMap(({ attribute, groups }) =>
    groups.map(({ name, auroc }) => ({ name: `${attribute} ${name}`, figure: auroc })),
  );
  return intervals(
    'Mean AUROC with its 95% interval. The dashed line is the mean over all images and findings.',
    rows,
    {},
    means.all.auroc.value,
  );
}

export const PLOTS: Record<Section['id'], (evaluation: Evaluation) => Element[]> = {
  findings: findingPlots,
  calls: (evaluation) => [
    panels(
      'Confusion matrices: a row for each label, a column for each call, shaded by share of the row.',
      labelledFindings(evaluation),
      confusionPanel,
    ),
  ],
  'reading-list': () => [],
  comparison: comparisonPlots,
  errors: riskPlots,
  dropout: entropyPlots,
  boxes: boxPlots,
  subgroups: subgroupPlots,
};
