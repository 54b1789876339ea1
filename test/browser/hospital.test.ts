import { describeWith } from '../support/outside.ts';
import { NEEDS } from '../support/servers.ts';
import { readersJourney } from './journey.ts';
import { eventually } from '../support/waiting.ts';
import { startHospital } from './support/set-ups.ts';
import { sample } from './support/studies.ts';

describeWith(['chromium', ...Object.values(NEEDS).flat()], 'the viewer, behind OIDC and in front of Orthanc', () => {
  const context = readersJourney(startHospital);

  test('a pending study can be read, and its result appears when it comes', async () => {
    const { page, setUp, rows } = context;
    await setUp.worker.halt('SIGTERM');
    await setUp.store(sample('cardiomegaly-2'));
    await rows().filter({ hasText: 'Pending' }).filter({ hasText: 'Demo 04' }).click();
    await page.getByText('Being analysed').waitFor();

    await setUp.worker.start();
    await page.getByRole('button', { name: 'Accept: Cardiomegaly' }).waitFor();
    await page.getByRole('img', { name: /^Heat map/ }).waitFor();
  });

  test('a result that comes while the study is still opening is shown too', async () => {
    const { page, setUp, rows, api } = context;
    await page.keyboard.press('w');
    await setUp.worker.halt('SIGTERM');
    await setUp.store(sample('mass-1'));
    let hold;
    const held = new Promise((resolve) => (hold = resolve));
    await page.route('**/api/studies/*', async (route) => hold({ route, response: await route.fetch() }), { times: 1 });
    await rows().filter({ hasText: 'Pending' }).filter({ hasText: 'Demo 06' }).click();
    const { route, response } = await held;
    await page.locator('canvas.cornerstone-canvas').waitFor();

    await setUp.worker.start();
    await eventually(async () => expect((await api('worklist?state=pending')).rows).toEqual([]));
    await page.waitForTimeout(1000);
    await route.fulfill({ response });
    await page.getByRole('button', { name: 'Accept: Mass' }).waitFor();
  });

  test('a reader whose session has ended signs in again, and comes back to the same page, verdict and all', async () => {
    const { page } = context;
    await page.context().clearCookies();
    await Promise.all([page.waitForEvent('load'), page.getByRole('button', { name: 'Accept: Mass' }).click()]);
    await page.getByText('Accepted by Test reader').waitFor();

    await page.keyboard.press('w');
    await page.getByText('Test reader').waitFor();
    await page.context().clearCookies();
    await page.getByRole('link', { name: 'Monitoring' }).click();
    await page.waitForEvent('load');
    await page.getByRole('region', { name: 'Volume' }).waitFor();
    expect(page.faults.splice(0).filter((fault) => !fault.includes('status of 401'))).toEqual([]);
  });
});
