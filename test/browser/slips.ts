import { REACTION_MS } from '../../extension/src/ui/reaction.ts';
import { chestMaker } from '../hospital/support/chests.js';
import { holdRequest } from './support/browser.ts';
import { eventually } from '../support/waiting.ts';
import { spotImage } from './support/studies.ts';

/** What a hurried reader, a colleague or a poor network must not be able to cause. It begins and ends at the list. */
export function slips(context) {
  let page, api, rows, chest;
  const row = (studyUid) => page.locator(`[id="hilum-row-${studyUid}"]`);
  const button = (name) => page.getByRole('button', { name });
  const readUids = async () => (await api('worklist?view=read')).rows.map(({ studyUid }) => studyUid);
  const verdictsOn = async (studyUid) => (await api(`studies/${studyUid}`)).verdicts.map(({ verdict }) => verdict);
  const mark = (studyUid, method) => fetch(`${context.setUp.url}/api/studies/${studyUid}/read`, { method });
  const storeAnalysed = async (...images) => {
    await context.setUp.store(...images.map(({ bytes }) => bytes));
    await eventually(async () => {
      const study = await api(`studies/${images[0].studyUid}`);
      expect(study.images.map(({ sopInstanceUid }) => sopInstanceUid)).toContain(images.at(-1).sopInstanceUid);
      expect(study.state).not.toBe('pending');
    });
  };
  const look = () => page.waitForTimeout(REACTION_MS);
  const toList = () => page.keyboard.press('w').then(() => rows().first().waitFor());
  const forgive = (part) => expect(page.faults.splice(0).filter((fault) => !fault.includes(part))).toEqual([]);

  beforeAll(async () => {
    ({ page, api, rows } = context);
    chest = await chestMaker(320);
    await page.goto('/');
    await rows().first().waitFor();
  });

  test('a double click, or a colleague who takes the study, marks no other as read', async () => {
    const [first, second] = (await api('worklist')).rows.map(({ studyUid }) => studyUid);
    await page.keyboard.press('Home');
    await row(second).hover();
    await look();
    const { x, y } = await row(second).getByText('Mark read').boundingBox();
    // The second click is made in the page, so that a busy machine cannot delay it.
    await row(second).evaluate(
      async (element, at) => {
        const click = () =>
          document
            .elementFromPoint(at.x + 9, at.y + 9)
            .closest('[role=row]')
            .querySelector('.h-on-hand')
            .click();
        click();
        while (element.isConnected) await new Promise((resolve) => setTimeout(resolve, 5));
        click();
      },
      { x, y },
    );
    await mark(first, 'PUT');
    await row(first).waitFor({ state: 'detached' });
    await page.keyboard.press('m');
    await look();
    expect((await readUids()).sort()).toEqual([first, second].sort());
    for (const studyUid of [first, second]) await mark(studyUid, 'DELETE');
  });

  test('a verdict can be withdrawn before it is saved, and outlasts an outage and a reload', async () => {
    const image = chest(12);
    await storeAnalysed(image);
    await row(image.studyUid).click();
    await button('Accept: Pneumothorax').waitFor();
    await page.route('**/verdicts', (route) => route.fulfill({ status: 503 }));
    for (const key of ['a', 'k', 'a', 'j', 'x']) await page.keyboard.press(key);
    await page.getByText('3 verdicts are not saved yet').waitFor();
    await toList();
    await page.reload();
    await page.getByText('3 verdicts are not saved yet').waitFor();
    await page.unrouteAll();
    await page.getByText('not saved yet').waitFor({ state: 'detached' });
    expect(await verdictsOn(image.studyUid)).toEqual(['absent']);
    forgive('/verdicts');
  });

  test('a study is marked only once each image has been seen, and a reader who has left is not pulled back', async () => {
    const [frontal, lateral, broken] = [chest(13), chest(13, 1, 'lateral'), chest(13, 2, 'corrupt')];
    await storeAnalysed(frontal, lateral, broken);
    await row(frontal.studyUid).click();
    await page.getByText('Another image could not be shown').waitFor();
    await button('Next image (1 not seen)').waitFor();
    await look();
    await page.keyboard.press('n');
    await page.getByText('This image was not analysed').waitFor();
    expect(await readUids()).toEqual([]);
    expect(await page.locator('body').innerText()).not.toContain('Something went wrong');

    const { held } = await holdRequest(page, '**/read');
    await look();
    await page.keyboard.press('n');
    const request = await held;
    await toList();
    await request.continue();
    await row(frontal.studyUid).waitFor({ state: 'detached' });
    await look();
    expect(new URL(page.url()).pathname).toBe('/');
    await mark(frontal.studyUid, 'DELETE');
    forgive('/frames/1');
  });

  test('a study that has changed unseen is not marked', async () => {
    const { studyUid } = chest(12);
    await row(studyUid).click();
    await button('Accept: Pneumothorax').waitFor();
    await page.route(`**/api/studies/${studyUid}`, async (route) => {
      const study = await (await route.fetch()).json();
      await route.fulfill({ json: { ...study, images: [...study.images, ...study.images] } });
    });
    await look();
    await page.keyboard.press('n');
    await page.getByText('A new image or result has just come').waitFor();
    await page.unrouteAll({ behavior: 'wait' });
    expect(await readUids()).toEqual([]);
    await toList();
  });

  test('a skipped study is offered again once it turns critical, and one that will not open can be skipped', async () => {
    const calm = chest(17);
    await storeAnalysed(calm);
    const critical = (await api('worklist?priority=critical')).rows.map(({ studyUid }) => studyUid);
    for (const studyUid of critical) await mark(studyUid, 'PUT');
    await page.route('**/dicom-web/studies?*', (route) => route.fulfill({ json: [] }));
    await row(calm.studyUid).click();
    await page.getByText('The study could not be opened').waitFor();
    await page.unrouteAll();
    await page.keyboard.press('s');
    await button(/not flagged/).waitFor();

    await storeAnalysed(chest(17, 1));
    await page.getByText('1 other critical study').waitFor();
    await page.keyboard.press('s');
    await page.waitForURL(`**=${calm.studyUid}`);
    await button('Accept: Pneumothorax').waitFor();
    for (const studyUid of critical) await mark(studyUid, 'DELETE');
    await toList();
  });

  test("an earlier study, asked for in OHIF's own list, never joins the next patient's", async () => {
    const [earlier, later] = ['2.25.61', '2.25.62'];
    const imageOf = (studyUid, StudyDate) => spotImage(studyUid, { attributes: { PatientID: 'P6', StudyDate } }).image;
    await context.setUp.store(imageOf(earlier, '20240105'), imageOf(later, '20260301'));
    await page.goto(`/read?StudyInstanceUIDs=${later}`);
    await page.getByText('This image was not analysed').waitFor();
    const { held } = await holdRequest(page, `**/studies/${earlier}/metadata`);
    await page.getByText('05-Jan-2024').click();
    const request = await held;
    const asked = page.waitForResponse('**/metadata');
    await page.keyboard.press('s');
    await asked;
    await look();
    await request.continue();
    await button(/not flagged/).waitFor();
    await look();
    expect(await page.locator('body').innerText()).not.toContain('Multiple Patients');
    await toList();
  });
}
