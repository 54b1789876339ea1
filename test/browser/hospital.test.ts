import { describeWith } from '../support/outside.ts';
import { NEEDS } from '../support/servers.ts';
import { readersJourney } from './journey.ts';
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

  test('a reader whose session has ended signs in again, and comes back to the same page', async () => {
    const { page } = context;
    await page.keyboard.press('w');
    await page.getByText('Test reader').waitFor();
    await page.context().clearCookies();
    await page.getByRole('link', { name: 'Monitoring' }).click();
    await page.waitForEvent('load');
    await page.getByRole('region', { name: 'Volume' }).waitFor();
    expect(page.faults.splice(0).filter((fault) => !fault.includes('status of 401'))).toEqual([]);
  });
});
