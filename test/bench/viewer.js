// Times the viewer in Chromium: switching finding, and a list of 10,000 unread studies. node test/bench/viewer.js
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { quantile } from 'd3-array';
import Database from 'libsql';
import { until } from '../../scripts/servers/server.js';
import { launchChromium } from '../browser/support/chromium.js';
import { startService, worklist } from '../hospital/support/site.js';

const STUDIES = 10_000;
const SAMPLES = fileURLToPath(new URL('../../samples/studies', import.meta.url));

function print(name, values) {
  const [median, p95, worst] = [0.5, 0.95, 1].map((share) => quantile(values, share).toFixed(1));
  console.log(`${name}: median ${median} ms, 95th percentile ${p95}, worst ${worst} (n = ${values.length})`);
}

/** Copies the triaged samples' rows, each a second later than the last, so that the real ones stay first. */
function fillLedger(path) {
  const ledger = new Database(path);
  const columns = ledger.prepare('PRAGMA table_info(studies)').all();
  const { count } = ledger.prepare('SELECT count(*) AS count FROM studies').get();
  const changed = { studyUid: `"studyUid" || '.' || n`, arrivedAt: '"arrivedAt" + 1000 * n' };
  ledger.exec(`WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ${STUDIES / count})
    INSERT INTO studies SELECT ${columns.map(({ name }) => changed[name] ?? `"${name}"`)} FROM copies, studies
    LIMIT ${STUDIES - count}`);
  ledger.close();
}

/** From the key event until the frame that shows its effect has been painted. */
async function keyToPaint(page, key, times) {
  await page.evaluate(() => {
    globalThis.timeKey = () =>
      new Promise((resolve) => {
        const afterPaint = ({ timeStamp }) =>
          globalThis.requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - timeStamp)));
        globalThis.addEventListener('keydown', afterPaint, { once: true, capture: true });
      });
  });
  const timings = [];
  for (let press = 0; press < times; press++) {
    await page.evaluate(() => void (globalThis.timing = globalThis.timeKey()));
    await page.keyboard.press(key);
    timings.push(await page.evaluate(() => globalThis.timing));
    await page.waitForTimeout(100);
  }
  return timings;
}

/** Scrolls three rows a frame, and gives the times between frames. */
function scroll(grid, frames) {
  return grid.evaluate(async (element, count) => {
    const times = [];
    while (times.length <= count) {
      times.push(await new Promise(globalThis.requestAnimationFrame));
      element.scrollTop -= 144;
    }
    return times.slice(1).map((time, at) => time - times[at]);
  }, frames);
}

const server = await startService(['serve', SAMPLES], { HILUM_THREADS: '1' });
const browser = await launchChromium();
try {
  const triaged = async () => (await worklist(server)).filter(({ state }) => state === 'triaged').length === 12;
  await until('the samples', triaged);
  const [busiest] = (await worklist(server)).sort((a, b) => b.findings.length - a.findings.length);
  await server.halt('SIGTERM');
  fillLedger(join(server.folder, 'hilum-data/ledger.db'));
  await server.start();

  const page = await browser.newPage({ viewport: { width: 1920, height: 1080 } });
  page.setDefaultTimeout(120_000);
  const session = await page.context().newCDPSession(page);
  await session.send('Performance.enable', { timeDomain: 'threadTicks' });
  const busy = async () =>
    1000 * (await session.send('Performance.getMetrics')).metrics.find(({ name }) => name === 'TaskDuration').value;
  /** CPU time is the steadier figure on a machine that is doing other work. */
  async function measure(name, run) {
    const before = await busy();
    const timings = await run();
    print(name, timings);
    console.log(`  main thread's CPU for each: ${(((await busy()) - before) / timings.length).toFixed(1)} ms`);
  }

  await page.goto(`${server.url}/read?StudyInstanceUIDs=${busiest.studyUid}`);
  await page.getByRole('img', { name: /^Heat map/ }).waitFor();
  await page.waitForTimeout(3000);
  await measure(`Switching among ${busiest.findings.length} findings`, () => keyToPaint(page, 'j', 60));

  await page.keyboard.press('w');
  const grid = page.getByRole('grid');
  await until(
    'every row',
    async () => {
      await grid.evaluate((element) => element.scrollTo(0, element.scrollHeight));
      return (await grid.getAttribute('aria-rowcount')) === String(STUDIES + 1);
    },
    { timeoutMs: 120_000 },
  );
  await measure(`Moving the cursor, ${STUDIES} rows loaded`, () => keyToPaint(page, 'ArrowDown', 60));
  await page.keyboard.press('End');
  await measure('Frames while scrolling', () => scroll(grid, 600));

  const changing = (await worklist(server)).slice(-200);
  const sent = [];
  const changes = setInterval(() => {
    const row = changing.pop();
    if (row) sent.push(fetch(`${server.url}/api/studies/${row.studyUid}/read`, { method: 'PUT' }));
  }, 200);
  await measure('Frames while scrolling, five changes a second', () => scroll(grid, 600));
  clearInterval(changes);
  await Promise.all(sent);
} finally {
  await Promise.all([browser.close(), server.stop()]);
}
