import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Parts } from '../hospital/support/site.js';
import { startOrthanc } from '../support/orthanc.ts';
import { describeWith, hilum as runHilum, ROOT } from '../support/outside.ts';
import { launchChromium, openPage, seriousViolations } from './support/browser.ts';
import { eventually } from '../support/waiting.ts';
import { serveOwnOhif } from './support/own-ohif.ts';
import { distance, expectHeatOnSpot, heatIn, setOpacity, spotIn } from './support/pixels.ts';
import { freshKey, startEmbedded, storeIn } from './support/set-ups.ts';
import { sample, spotImage, studyPath } from './support/studies.ts';

const [PRIOR, CURRENT, TWO_FRONTALS, PLAIN] = ['2.25.71', '2.25.72', '2.25.73', '2.25.74'];
const PLUGIN = { extensions: ['/hilum/extension.js'], modes: ['/hilum/mode.js'] };
const OTHER_PACK = { pack: { name: 'earlier', version: '0.9.0', digest: 'c'.repeat(64) } };

describeWith(['chromium', 'Orthanc'], "a hospital's own OHIF", () => {
  let orthanc, browser, ohif, page;
  const card = (name) => page.locator('.h-finding', { hasText: name });
  const selected = () => page.locator('.h-finding[data-selected=true] .h-clipped').innerText();
  const panel = () => page.getByRole('region', { name: 'Hilum AI' });

  async function open(settings, browserOptions) {
    ohif = await serveOwnOhif(orthanc.dicomWebUrl, settings);
    page = await openPage(browser, ohif.url, browserOptions);
  }
  async function close() {
    await page.context().close();
    ohif.stop();
  }

  beforeAll(async () => {
    [orthanc, browser] = await Promise.all([startOrthanc(), launchChromium()]);
    const prior = spotImage(PRIOR, { cell: [4, 1], attributes: { PatientID: 'P7', StudyDate: '20250105' } });
    const current = spotImage(CURRENT, { attributes: { PatientID: 'P7' } });
    const [first, second, third] = [
      [1, 2],
      [5, 4],
      [3, 3],
    ].map((cell, at) => spotImage(TWO_FRONTALS, { series: at + 1, cell }));
    const plain = spotImage(PLAIN);
    await storeIn(
      orthanc.dicomWebUrl,
      ...[prior.image, prior.report({ Effusion: 0.55, Edema: 0.7 })],
      ...[
        current.image,
        current.report({ Effusion: 0.81, Nodule: 0.6, Atelectasis: 0.35 }),
        current.capture({ Effusion: 0.81 }),
      ],
      ...[
        first.image,
        first.report({ Nodule: 0.6 }),
        second.image,
        second.report({ Pneumothorax: 0.9, Nodule: 0.7 }),
        third.image,
      ],
      second.report({ Mass: 0.6 }, OTHER_PACK, { createdAt: new Date('2026-02-01T08:00:00') }),
      ...[plain.image, plain.report({})],
    );
  });
  afterAll(() => Promise.all([browser?.close(), orthanc?.stop()]));
  afterEach(() => expect(page.faults.splice(0)).toEqual([]));

  describe('with the extension and no orchestrator', () => {
    // A reporting monitor has more pixels than points.
    beforeAll(() => open(PLUGIN, { deviceScaleFactor: 1.5 }));
    afterAll(close);

    test('the panel comes from the reports alone', async () => {
      await page.goto(studyPath(CURRENT));
      await page.getByText('No longer flagged: Edema.').waitFor();
      expect(await page.locator('.h-finding .h-clipped').allInnerTexts()).toEqual([
        'Effusion',
        'Nodule',
        'Atelectasis',
      ]);
      expect(await card('Effusion').innerText()).toMatch(/81% ±12[^]*prior 55%/);
      expect(await card('Effusion').getByRole('img').first().getAttribute('aria-label')).toContain(
        'Threshold 40%; uncertain from 30% to 50%',
      );
      expect(await card('Nodule').innerText()).toContain('New');
      expect(await card('Atelectasis').locator('.h-call').innerText()).toBe('Uncertain');
      expect(await card('Atelectasis').evaluate((element) => getComputedStyle(element).borderStyle)).toBe('dashed');
      expect(await panel().innerText()).toMatch(/not a cleared medical device[^]*example 1\.0\.0/);
      expect(await page.getByRole('button', { name: /Accept/ }).count()).toBe(0);

      await page.keyboard.press('e');
      expect(
        await card('Effusion')
          .getByRole('row', { name: /^dense/ })
          .innerText(),
      ).toMatch(/81%\s+78%\s+76%/);
      await page.getByRole('button', { name: '11 not flagged' }).press('Space');
      await card('Hernia').waitFor();
      expect(await seriousViolations(page)).toEqual([]);
    });

    test('the prior hangs beside the study, each with its own heat map', async () => {
      await card('Effusion').click();
      await setOpacity(page, 100);
      await page.keyboard.press('p');
      await page.getByText('COMPARISON').waitFor();
      const spots = [await expectHeatOnSpot(page, { position: 0 }), await expectHeatOnSpot(page, { position: 1 })];
      expect(distance(...spots)).toBeGreaterThan(50);

      await card('Nodule').click();
      await eventually(async () => expect(await heatIn(page, 1)).toBeUndefined());
      await page.keyboard.press('ArrowRight');
      await page.getByText('This is not the one being read').waitFor();
      await page.keyboard.press('p');
      await page.getByText('COMPARISON').waitFor({ state: 'detached' });
      await expectHeatOnSpot(page);
    });

    test('hidden AI shows nowhere, not even as a thumbnail, until the reader asks', async () => {
      await page.getByRole('switch', { name: 'Hide AI findings until I ask' }).check();
      await page.reload();
      await page.getByText('AI findings are hidden').waitFor();
      await eventually(async () => expect(await spotIn(page)).toBeDefined());
      await page.keyboard.press('PageDown');
      expect(await heatIn(page)).toBeUndefined();
      expect(await page.locator('body').innerText()).not.toMatch(/Effusion|Urgent/);
      expect(await page.locator('[data-cy^=study-browser-thumbnail]').count()).toBe(1);

      await page.keyboard.press('o');
      await expectHeatOnSpot(page);
      await page.getByRole('switch').uncheck();
    });

    test('of several frontals and reports, each image gets its own latest, and the worst opens first', async () => {
      await page.goto(studyPath(TWO_FRONTALS));
      await eventually(async () => expect(await selected()).toBe('Pneumothorax'));
      const second = await expectHeatOnSpot(page);
      await page.getByRole('combobox', { name: 'Report' }).selectOption({ index: 1 });
      expect(await selected()).toBe('Mass');
      expect(await panel().innerText()).toContain('earlier 0.9.0');

      await page.getByRole('button', { name: /^Spot 1 Nodule/ }).click();
      await expectHeatOnSpot(page, { from: second });
      expect(await selected()).toBe('Nodule');

      await page.locator('[data-cy=study-browser-thumbnail]', { hasText: 'Spot 3' }).dblclick();
      await page.getByText('This image was not analysed').waitFor();
      expect(await heatIn(page)).toBeUndefined();
    });

    test('nothing flagged does not read as normal', async () => {
      await page.goto(studyPath(PLAIN));
      await page.getByText('This does not mean normal. The model looks for 14 findings only').waitFor();
      expect(await heatIn(page)).toBeUndefined();
    });
  });

  describe('with an orchestrator on another origin', () => {
    const parts = new Parts();
    afterAll(() => close().then(() => parts.stop()));

    test("its token reaches the reading list and signs the reader's verdict", async () => {
      const [hilum, key] = [{}, freshKey()];
      ohif = await serveOwnOhif(orthanc.dicomWebUrl, { ...PLUGIN, hilum });
      const server = await startEmbedded(parts, { HILUM_ADMIN_KEYS: key, HILUM_ALLOWED_ORIGINS: ohif.url });
      hilum.orchestrator = server.url;
      page = await openPage(browser, ohif.url, { alsoAllowed: server.url });

      const chest = sample('cardiomegaly-2');
      const headers = { authorization: `Bearer ${key}`, 'content-type': 'application/dicom' };
      const { studyUid } = await (
        await fetch(`${server.url}/api/uploads`, { method: 'POST', headers, body: chest })
      ).json();
      await eventually(async () => expect((await server.json(`api/studies/${studyUid}`)).state).toBe('triaged'));
      const out = join(server.folder, 'out');
      runHilum('analyze', join(ROOT, 'samples/studies/cardiomegaly-2.dcm'), '--out', out, '--threads', '1');
      await storeIn(orthanc.dicomWebUrl, chest, readFileSync(join(out, 'cardiomegaly-2.sr.dcm')));

      await page.goto(`${studyPath(studyUid)}&token=${key}`);
      await page.getByRole('button', { name: 'Accept: Cardiomegaly' }).click();
      await page.getByText(/^Accepted by Key/).waitFor();
      await page.keyboard.press('w');
      await page.getByRole('row', { name: /Demo 04/ }).waitFor();
      await page.getByText('Live', { exact: true }).waitFor();
      expect(page.url()).toBe(`${ohif.url}/triage`);
    });
  });

  describe('without the extension', () => {
    beforeAll(() => open({}));
    afterAll(close);

    test('the report opens with its regions, labelled, round the spot', async () => {
      await page.goto(`/basic?StudyInstanceUIDs=${CURRENT}`);
      // Stock OHIF logs an error if a viewport is replaced while its image is loading.
      await eventually(async () => expect(await spotIn(page)).toBeDefined());
      await page.locator('[data-cy^=study-browser-thumbnail]', { hasText: 'Hilum AI report' }).dblclick();
      const drawing = page.locator('.viewport-element svg.svg-layer');
      // Stock OHIF may draw regions only at its next render, which a reset brings on.
      await drawing.waitFor({ state: 'attached' });
      await eventually(async () => {
        await page.keyboard.press('Space');
        expect(await drawing.getByText(/^Effusion: 81/).count()).toBe(1);
      });
      await drawing.getByText(/^UNCERTAIN Atelectasis: 35/).waitFor();

      await eventually(async () => {
        const region = await drawing.locator('path, polyline').first().boundingBox();
        const viewport = await page.locator('.viewport-element').boundingBox();
        const centre = { x: region.x + region.width / 2 - viewport.x, y: region.y + region.height / 2 - viewport.y };
        expect(distance(centre, await spotIn(page))).toBeLessThan(4);
      });
    });
  });
});
