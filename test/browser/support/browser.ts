import { readFileSync } from 'node:fs';

export { launchChromium } from './chromium.js';

/** A page whose `faults` lists console errors, uncaught errors, dialogs and requests to any origin but those given. */
export async function openPage(browser, origin, { alsoAllowed, ...options } = {}) {
  const context = await browser.newContext({
    baseURL: origin,
    viewport: { width: 1366, height: 768 },
    locale: 'en-GB',
    ...options,
  });
  context.setDefaultTimeout(45_000);
  const page = await context.newPage();
  const faults = [];
  page.on(
    'console',
    (message) => message.type() === 'error' && faults.push(`${message.text()} ${message.location().url}`),
  );
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('dialog', (dialog) => faults.push(`Dialog: ${dialog.message()}`) && dialog.dismiss());
  context.on('request', (request) => {
    const url = new URL(request.url());
    if (url.protocol !== 'data:' && ![origin, alsoAllowed].includes(url.origin))
      faults.push(`Request to ${url.origin}`);
  });
  return Object.assign(page, { faults });
}

/** What axe finds serious or critical, on the whole page. */
export async function seriousViolations(page) {
  await page.evaluate(readFileSync(require.resolve('axe-core/axe.min.js'), 'utf8'));
  const { violations } = await page.evaluate(`axe.run({ resultTypes: ['violations'], preload: false })`);
  return violations
    .filter(({ impact }) => impact === 'serious' || impact === 'critical')
    .flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html.slice(0, 300)}`));
}

/** `held` gives the next request that matches, which waits until it is continued. */
export async function holdRequest(page, pattern) {
  let hold;
  const held = new Promise((resolve) => (hold = resolve));
  await page.route(pattern, hold, { times: 1 });
  return { held };
}
