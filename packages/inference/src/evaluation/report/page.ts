import { findingLabel, RESEARCH_NOTICE } from '@hilum/core';
import type { Evaluation } from '../evaluate-pack.ts';
import { decimal, percent } from '../figures.ts';
import { element, type Element } from './markup.ts';
import { PLOTS } from './plots.ts';
import { contenderName, distinctContenders, headline, namedSets, sectionsOf, type Section } from './sections.ts';

const STYLE = `
body { max-width: 880px; margin: 2rem auto; padding: 0 1rem; font: 15px/1.45 system-ui, sans-serif; color: #1b2430; background: white }
h1 { margin: 0; font-size: 1.7rem }
h2 { margin: 2.6rem 0 .6rem; font-size: 1.2rem }
p { margin: .3rem 0; overflow-wrap: anywhere }
nav { display: flex; flex-wrap: wrap; gap: .2rem 1rem; margin-top: 1rem; font-size: 13px }
a, summary { color: #0063a0; cursor: pointer }
.remark, footer, small { color: #505b69; font-size: 13px }
footer { margin-top: 3rem }
.warning { margin: .6rem 0; padding: .5rem .8rem; border-left: 4px solid #d55e00; background: #fdf0e6 }
.cards { display: flex; flex-wrap: wrap; gap: .6rem; margin: 1rem 0 }
.cards div { flex: 1 1 8rem; padding: .6rem .8rem; border-radius: 6px; background: #f1f5f9 }
.cards strong { display: block; font-size: 1.5rem }
.table { overflow-x: auto; margin-bottom: .5rem }
table { width: 100%; border-collapse: collapse; font-size: 13.5px; font-variant-numeric: tabular-nums }
th, td { padding: .22rem .5rem; border-bottom: 1px solid #e3e7ec; text-align: right; white-space: nowrap }
thead th { border-color: #1b2430 }
th:first-child { padding-left: 0; text-align: left }
tbody th { font-weight: normal }
#findings tr:has(td:empty) > * { background: #f1f5f9; font-weight: 600 }
figure { margin: 1.4rem 0 0; break-inside: avoid }
figcaption { margin-bottom: .3rem; font-size: 13px; font-weight: 600 }
.panels { display: grid; grid-template-columns: repeat(auto-fill, 164px); gap: .5rem .8rem }
.panels figure { margin: 0 }
.panels figcaption { margin: 0; padding-left: 20px; font-weight: normal; text-align: center }
.key { margin-left: 1rem; padding-left: .4rem; border-left: .9em solid var(--key); font-weight: normal }
`;

function table([headings = [], ...rows]: string[][]): Element {
  const head = element('tr', {}, ...headings.map((heading) => element('th', { scope: 'col' }, heading)));
  const body = rows.map(([name = '', ...cells]) =>
    element('tr', {}, element('th', { scope: 'row' }, name), ...cells.map((cell) => element('td', {}, cell))),
  );
  return element(
    'div',
    { class: 'table' },
    element('table', {}, element('thead', {}, head), element('tbody', {}, ...body)),
  );
}

function paragraphs(kind: string, texts: readonly string[]): Element[] {
  return texts.map((text) => element('p', { class: kind }, text));
}

function cards(evaluation: Evaluation): Element {
  const { means, peakInBox } = evaluation;
  const sets = namedSets(evaluation);
  const calibrated = sets.filter(({ set }) => set !== 'five').slice(0, 1);
  const figures = [
    ...sets
      .filter(({ set }) => set !== 'seven')
      .map(({ set, name }) => [decimal(means[set].auroc.value), `AUROC, ${name}`]),
    ...calibrated.flatMap(({ set, name }) => [
      [decimal(means[set].ece), `ECE, ${name}`],
      [percent(means[set].uncertainShare), `uncertain, ${name}`],
    ]),
    ...(peakInBox ? [[percent(peakInBox.share.value), `peaks in ${peakInBox.boxes} boxes`]] : []),
  ];
  const made = figures.map(([value = '', name = '']) =>
    element('div', {}, element('strong', {}, value), element('small', {}, name)),
  );
  return element('div', { class: 'cards' }, ...made);
}

/** Giacomello et al.'s tables IV to X, for every finding that was measured. */
function aurocByFinding(evaluation: Evaluation): Element {
  const names = evaluation.means.all.findings;
  const rows = distinctContenders(evaluation).map((contender) => [
    contenderName(contender),
    ...names.map((name) => decimal(contender.findings[name]!.auroc.value)),
  ]);
  return element(
    'details',
    {},
    element('summary', {}, 'AUROC for each finding'),
    table([['AUROC', ...names.map(findingLabel)], ...rows]),
  );
}

function section(evaluation: Evaluation, { id, title, table: rows, remarks }: Section): Element {
  const details = id === 'comparison' ? [aurocByFinding(evaluation)] : [];
  const parts = [table(rows), ...paragraphs('remark', remarks), ...details, ...PLOTS[id](evaluation)];
  return element('section', { id }, element('h2', {}, title), ...parts);
}

/** One page with no script, which loads nothing. */
export function reportPage(evaluation: Evaluation): string {
  const sections = sectionsOf(evaluation);
  const head = element(
    'head',
    {},
    element('meta', { charset: 'utf-8' }),
    element('meta', {
      'http-equiv': 'Content-Security-Policy',
      content: "default-src 'none'; style-src 'unsafe-inline'",
    }),
    element('meta', { name: 'viewport', content: 'width=device-width, initial-scale=1' }),
    element('title', {}, 'Hilum evaluation'),
    element('style', {}, STYLE),
  );
  const body = element(
    'body',
    {},
    element('h1', {}, 'Hilum evaluation'),
    element('p', {}, `${headline(evaluation)}.`),
    ...paragraphs('warning', evaluation.warnings),
    cards(evaluation),
    ...paragraphs('remark', evaluation.notes),
    element('nav', {}, ...sections.map(({ id, title }) => element('a', { href: `#${id}` }, title))),
    ...sections.map((part) => section(evaluation, part)),
    element('footer', {}, ...paragraphs('remark', [RESEARCH_NOTICE, `Pack digest ${evaluation.pack.digest}`])),
  );
  return `<!doctype html>\n${element('html', { lang: 'en-GB' }, head, body).outerHTML}\n`;
}
