import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { findingLabel } from '@hilum/core';
import dicomParser from 'dicom-parser';
import { REACTION_MS } from '../../extension/src/ui/reaction.ts';
import { Parts } from '../hospital/support/site.js';
import { describeWith, SHARED } from '../support/outside.ts';
import { launchChromium, openPage, seriousViolations } from './support/browser.ts';
import { eventually } from '../support/waiting.ts';
import { expectHeatOnSpot, pixelsOf, setOpacity } from './support/pixels.ts';
import { MARKUP, sample, spotImage } from './support/studies.ts';

const SPOT = '2.25.81';
/** An equals sign would begin the name's next group. */
const MARKUP_NAME = '<b>Bold</b>^<script>alert(1)</script>';
const SAMPLES = ['no-finding-1', 'effusion-1', 'no-finding-4', 'pneumothorax-1'];

/** A reader's work, which must go alike on every set-up. Returns the page and the set-up, once they have started. */
export function readersJourney(startSetUp) {
  const context = {};
  const parts = new Parts();
  let browser, setUp, page;
  const api = (path) => page.evaluate((url) => fetch(url).then((reply) => reply.json()), `/api/${path}`);
  const rows = () => page.locator('[role=rowgroup] [role=row]');
  const listedUids = () => rows().evaluateAll((all) => all.map(({ id }) => id.replace('hilum-row-', '')));
  const openUid = () => new URL(page.url()).searchParams.get('StudyInstanceUIDs');

  beforeAll(async () => {
    [setUp, browser] = await Promise.all([startSetUp(parts), launchChromium()]);
    page = await openPage(browser, setUp.url, setUp.browserOptions);
    Object.assign(context, { page, setUp, rows, api });
  }, 300_000);
  afterAll(() => Promise.all([browser?.close(), parts.stop()]));
  afterEach(() => expect(page.faults.splice(0)).toEqual([]));

  test('the list fills by itself, in the order of priority', async () => {
    await page.goto('/');
    await page.getByText('Nothing is waiting').waitFor();
    const spot = spotImage(SPOT, {
      attributes: { PatientName: MARKUP_NAME, StudyDescription: MARKUP, PixelSpacing: ['0.2', '0.25'] },
    });
    await setUp.store(spot.image, spot.report({ Effusion: 0.8, [MARKUP]: 0.6 }), ...SAMPLES.map(sample));

    await page.getByRole('button', { name: 'Unread 5' }).waitFor();
    await eventually(async () => {
      const listed = (await api('worklist')).rows;
      expect(listed.map(({ state }) => state)).not.toContain('pending');
      expect(await listedUids()).toEqual(listed.map(({ studyUid }) => studyUid));
      expect(await rows().first().innerText()).toMatch(/^Critical[^]*Pneumothorax \d+%[^]*min/);
      const { reason } = listed.find(({ studyUid }) => studyUid === SPOT);
      expect(await rows().filter({ hasText: 'Skipped' }).innerText()).toContain(reason.message);
    });
    expect(await seriousViolations(page)).toEqual([]);
  });

  test('a study opens by key, takes verdicts, and gives way to the next', async () => {
    const [first, second] = await listedUids();
    await page.keyboard.press('n');
    await page
      .getByRole('button', { name: /^Accept/ })
      .first()
      .waitFor();
    expect(openUid()).toBe(first);
    const study = await api(`studies/${first}`);
    const flagged = study.findings.map(({ name }) => name);
    expect(await page.locator('.h-finding .h-clipped').allInnerTexts()).toEqual(flagged.map(findingLabel));

    for (const key of ['a', 'x', 'f']) await page.keyboard.press(key);
    const add = page.getByRole('button', { name: /^Add/ }).last();
    const added = (await add.getAttribute('aria-label')).replace('Add: ', '').replaceAll(' ', '_');
    await add.click();
    const { user } = await api('session');
    await page.getByText(`Added by ${user.name}`).waitFor();
    const { verdicts } = await api(`studies/${first}`);
    expect(Object.fromEntries(verdicts.map(({ finding, verdict, by }) => [finding, [verdict, by]]))).toEqual({
      [flagged[0]]: ['present', user.name],
      [flagged[1]]: ['absent', user.name],
      [added]: ['present', user.name],
    });
    expect(await seriousViolations(page)).toEqual([]);
    await add.click();
    await eventually(async () => expect((await api(`studies/${first}`)).verdicts).toHaveLength(2));

    await page.evaluate(`void (window.closing = new WeakRef(document.querySelector('canvas.cornerstone-canvas')))`);
    await page.waitForTimeout(REACTION_MS);
    await page.keyboard.press('n');
    await page.keyboard.press('n');
    await page.getByText((await api(`studies/${second}`)).patient.id).waitFor();
    expect(openUid()).toBe(second);
    await page.getByRole('button', { name: /not flagged/ }).waitFor();
    expect(await page.locator('.h-verdict').count()).toBe(0);
    await page.keyboard.press('w');
    await page.getByRole('button', { name: 'Unread 4' }).waitFor();
    expect((await listedUids())[0]).toBe(second);
    await eventually(async () => {
      await page.requestGC();
      expect(await page.evaluate('Boolean(closing.deref())')).toBe(false);
    });
    await page.keyboard.press('u');
    await eventually(async () => expect((await listedUids())[0]).toBe(first));
  });

  test('search and filters narrow the list, and markup in a name stays text', async () => {
    await page.getByRole('button', { name: /^Skipped/ }).click();
    await eventually(async () => expect(await listedUids()).toEqual([SPOT]));
    await page.getByText(/critical stud(y is|ies are) unread/).waitFor();
    await page.getByRole('button', { name: 'Clear' }).click();

    await page.keyboard.press('/');
    await page.keyboard.type('bold');
    await eventually(async () => expect(await listedUids()).toEqual([SPOT]));
    expect(await rows().getByRole('link').innerText()).toBe('<b>Bold</b>, <script>alert(1)</script>');
    expect(await rows().innerText()).toContain(MARKUP);
    expect(page.url()).toBe(`${setUp.url}/`);
    await page.keyboard.press('Enter');
    await page.keyboard.press('Enter');
    await page.locator('.h-finding').getByText(MARKUP).waitFor();
    await page.getByText(/^<b>Bold<\/b>/).waitFor();
    expect(await page.locator('img[src=x], b:text-is("Bold")').count()).toBe(0);
  });

  test('the heat map stays on the spot through every transform', async () => {
    const drag = (button) => async () => {
      await page.mouse.move(600, 400);
      await page.mouse.down({ button });
      await page.mouse.move(650, 440, { steps: 2 });
      await page.mouse.up({ button });
    };
    const press = (key) => () => page.keyboard.press(key);
    const resize = () => page.setViewportSize({ width: 1200, height: 700 });

    await setOpacity(page, 100);
    let from = await expectHeatOnSpot(page);
    for (const transform of [drag('middle'), drag('right'), press('r'), press('h'), press('v'), resize]) {
      await transform();
      from = await expectHeatOnSpot(page, { from });
    }
  });

  test('the monitoring page plots what was done', async () => {
    await page.keyboard.press('w');
    await page.getByRole('button', { name: 'Clear' }).click();
    await page.getByRole('link', { name: 'Monitoring' }).click();
    const volume = page.getByRole('region', { name: 'Volume' });
    await volume.locator('svg rect').first().waitFor({ state: 'attached' });
    expect(await page.locator('.h-totals').innerText()).toMatch(/Studies\s+5[^]*Skipped or failed\s+20%/);
    const { drift } = await api('monitoring');
    await eventually(async () => expect(await page.locator('.h-plot > svg').count()).toBe(drift.length > 0 ? 7 : 6));
    expect(await page.locator('.h-drift-cell').count()).toBe(drift.length / 2);
    await volume.getByRole('button', { name: 'Show as a table' }).click();
    expect(await volume.getByRole('row').last().innerText()).toMatch(/\s4\s+1\s+0$/);
    expect(await seriousViolations(page)).toEqual([]);
    await page.getByRole('link', { name: 'Reading list' }).click();
  });

  describeWith(['shared'], "NEMA's chest, whose pixel spacing is 0\\0,", () => {
    test('is visible', async () => {
      const bytes = readFileSync(join(SHARED, 'data/dicom/wg04_rg1_j2k_lossy.dcm'));
      const dataset = dicomParser.parseDicom(bytes);
      expect(dataset.string('x00280030').split('\\').map(Number)).toEqual([0, 0]);
      await setUp.store(bytes);
      await page.locator(`[id="hilum-row-${dataset.string('x0020000d')}"]`).click();
      await page.getByRole('button', { name: /not flagged/ }).waitFor();
      await eventually(async () => {
        const { data } = await pixelsOf(page);
        expect(data.filter((value) => value > 60 && value < 220).length / data.length).toBeGreaterThan(0.3);
      });
      await page.keyboard.press('w');
    });
  });

  return context;
}
