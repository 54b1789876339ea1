import sharp from 'sharp';
import { chestMaker } from '../hospital/support/chests.js';
import { describeWith } from '../support/outside.ts';
import { readersJourney } from './journey.ts';
import { slips } from './slips.ts';
import { holdRequest } from './support/browser.ts';
import { eventually } from '../support/waiting.ts';
import { startEmbedded } from './support/set-ups.ts';
import { sample } from './support/studies.ts';

describeWith(['chromium'], 'the viewer, in the embedded set-up', () => {
  const context = readersJourney(startEmbedded);

  describe('when things go wrong', () => {
    test('a study left while it loads is not marked as read, and one whose image fails says so', async () => {
      const { page, rows, api } = context;
      const { unread } = await api('worklist/counts');
      const { held } = await holdRequest(page, '**/frames/1');
      await page.reload();
      await rows().first().click();
      const request = await held;
      await page.getByText('Waiting for the image').waitFor();
      await page.keyboard.press('n');
      await page.keyboard.press('w');
      await rows().first().waitFor();
      await request.continue();

      await page.route('**/frames/1', (route) => route.fulfill({ status: 502 }));
      await rows().nth(1).click();
      await page.getByRole('region', { name: 'Hilum AI' }).getByText('An image could not be shown').waitFor();
      await page.unrouteAll();
      await page.keyboard.press('w');
      await rows().first().click();
      await page.getByRole('button', { name: /not flagged/ }).waitFor();
      expect((await api('worklist/counts')).unread).toBe(unread);
      expect(page.faults.splice(0).filter((fault) => !fault.includes('/frames/1'))).toEqual([]);
    });

    test("a slow reply about the last patient never reaches the next one's screen", async () => {
      const { page, rows, api } = context;
      const [first, ...others] = (await api('worklist')).rows;
      const next = others.find(({ patient, priority }) => priority && patient.id !== first.patient.id);
      const { held } = await holdRequest(page, `**/studies/${first.studyUid}/metadata`);
      await page.keyboard.press('w');
      await rows().first().click();
      const request = await held;
      await page.goBack();
      const asked = page.waitForResponse(`**/studies/${next.studyUid}/metadata`);
      await page.locator(`[id="hilum-row-${next.studyUid}"]`).click();
      await asked;
      await request.continue();

      await page.getByRole('button', { name: /not flagged/ }).waitFor();
      await page.locator('[data-cy=study-browser-thumbnail] img').waitFor();
      const screen = await page.locator('body').innerText();
      expect(screen).toContain(next.patient.id);
      expect(screen).not.toMatch(/COMPARISON|Multiple Patients/);
    });

    test("one image's result says so when another part of its study has failed", async () => {
      const { page, rows } = context;
      const reason = { code: 'truncated', message: 'The file is cut short.' };
      await page.keyboard.press('w');
      await page.route('**/api/studies/*', async (route) => {
        await route.fulfill({ json: { ...(await (await route.fetch()).json()), state: 'failed', reason } });
      });
      await page.reload();
      await rows().first().click();
      await page.getByText(`Part of this study was not analysed. ${reason.message}`).waitFor();
      await page.unrouteAll({ behavior: 'wait' });
    });

    test('thumbnails still show after many studies', async () => {
      const { page, rows } = context;
      for (let visit = 0; visit < 5; visit++) {
        await page.keyboard.press('w');
        await rows()
          .nth(visit % 2)
          .click();
        await page.getByRole('button', { name: /not flagged/ }).waitFor();
        const url = await page.locator('[data-cy=study-browser-thumbnail] img').first().getAttribute('src');
        const { channels } = await sharp(Buffer.from(url.split(',')[1], 'base64')).stats();
        expect(channels[0].mean).toBeGreaterThan(40);
      }
    });
  });

  describe('the reading list', () => {
    test('triages dropped files, and names those that it cannot', async () => {
      const { page, rows } = context;
      await page.keyboard.press('w');
      await rows().first().waitFor();
      const files = {
        'chest.dcm': sample('cardiomegaly-2').toString('base64'),
        'notes.txt': btoa('Not an image'),
      };
      const dataTransfer = await page.evaluateHandle((contents) => {
        const transfer = new DataTransfer();
        for (const [name, base64] of Object.entries(contents)) {
          transfer.items.add(new File([Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0))], name));
        }
        return transfer;
      }, files);
      await page.dispatchEvent('body', 'dragover', { dataTransfer });
      await page.getByText('Drop DICOM files or folders').waitFor();
      await page.dispatchEvent('body', 'drop', { dataTransfer });

      await page.getByText('Added 1 of 2 files').waitFor();
      expect(await page.locator('.h-toast').innerText()).toMatch(/notes\.txt: .*DICOM/);
      await rows().filter({ hasText: 'Demo 04' }).getByText('Cardiomegaly').waitFor();
      expect(page.faults.splice(0)).toEqual([expect.stringMatching(/status of 4\d\d.*\/api\/uploads/)]);
    });

    test('shows a failed study with its reason, and has it analysed again', async () => {
      const { setUp, rows, api } = context;
      const { bytes, studyUid } = (await chestMaker(320))(1, 0, 'corrupt');
      await setUp.store(bytes);
      const row = rows().filter({ hasText: 'Failed' });
      await row.waitFor();
      expect(await row.innerText()).toContain((await api(`studies/${studyUid}`)).reason.message);
      await row.getByRole('button', { name: 'Retry' }).click();
      await eventually(async () => expect(JSON.stringify((await api(`studies/${studyUid}`)).history)).toMatch(/retr/));
    });

    test('says when it has lost the server, and catches up when it is back', async () => {
      const { page, setUp, rows } = context;
      await setUp.halt();
      await page.getByText('this list may be out of date').waitFor();
      await page.keyboard.press('m');
      await page.getByText('The study could not be marked').waitFor();
      await page.getByRole('button', { name: 'All', exact: true }).click();
      await page.getByText('The reading list could not be loaded').waitFor();

      await setUp.start();
      await setUp.store(sample('mass-1'));
      await eventually(async () => expect(await rows().first().innerText()).toMatch(/Demo 06[^]*Mass/));
      expect(await page.locator('.h-connection').innerText()).toBe('Live');
      expect(page.faults.splice(0).filter((fault) => !fault.includes('net::ERR_'))).toEqual([]);
    });
  });

  describe('slips', () => slips(context));
});
