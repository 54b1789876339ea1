import { setTimeout as sleep } from 'node:timers/promises';
import { scratchFolder } from '../support/outside.ts';
import { startRis } from '../support/ris.js';
import { until } from '../support/waiting.ts';
import { sample, startService } from './service.ts';

const folder = scratchFolder();

test('a slow RIS gets each result once, one at a time, the most urgent first', async () => {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  let [open, most] = [0, 0];
  const ris = await startRis(async (_, response) => {
    most = Math.max(most, ++open);
    await released.then(() => sleep(50));
    open--;
    response.end();
  });
  const service = await startService(['serve', '--data', folder], {
    HILUM_HL7_URL: ris.url,
    HILUM_DELIVERY_TIMEOUT: '100s',
  });
  try {
    for (const [index, name] of ['no-finding-1', 'no-finding-2', 'effusion-1'].entries()) {
      await service.call('/api/uploads', { body: sample(name) });
      await service.finished(index + 1);
    }
    release();
    await until('three results', () => ris.messages.length === 3);
    const priorities = ris.messages.map((message) => message.getSegments('OBX')[1].getComponent(5, 1));
    expect([most, priorities]).toEqual([1, ['ROUTINE', 'URGENT', 'ROUTINE']]);
  } finally {
    release();
    await service.stop();
    ris.stop();
  }
});
