import { monitoringSchema } from '@hilum/core';
import { monitoringOf } from '../../services/orchestrator/src/monitoring/figures.ts';
import { giveVerdict } from '../../services/orchestrator/src/studies/actions.ts';
import { labelTable } from '../../services/orchestrator/src/studies/labels.ts';
import { onEachDatabase } from './databases.ts';
import { analysed, READER, ROUTINE, URGENT } from './site.ts';

onEachDatabase('the figures', (start) => {
  test('counts verdicts once, and exports them with disagreement as doubt', async () => {
    const site = await start();
    await site.triage('1', URGENT);
    await site.triage('=2', ROUTINE);
    const verdict = (studyUid, id, finding, verdict) =>
      site.act(studyUid, giveVerdict, { ...READER, id }, { sopInstanceUid: `${studyUid}.1`, finding, verdict });
    await verdict('1', 'a', 'Effusion', 'absent');
    await verdict('1', 'a', 'pleural effusion', 'present');
    await verdict('1', 'b', 'Effusion', 'absent');
    await verdict('=2', 'a', 'Mass', 'present');
    await verdict('=2', 'a', 'Nodule', 'present');
    await verdict('=2', 'a', 'Nodule', null);
    await expect(verdict('1', 'a', 'Toothache', 'present')).rejects.toMatchObject({ status: 422 });

    let table = '';
    for await (const piece of labelTable(site.context.ledger)) table += piece;
    expect(table.replace(/p[0-9a-f]{32}/g, 'P')).toBe("name,patient,Effusion,Mass\n1.1,P,-1,?\n'=2.1,P,?,1\n");
    const { findings } = await monitoringOf(site.context.ledger, { days: 2 });
    const readers = Object.fromEntries(findings.map(({ name, readers }) => [name, readers]));
    expect(readers).toMatchObject({ Effusion: { accepted: 1, rejected: 1 }, Mass: { added: 1 }, Nodule: { added: 0 } });
  });

  test('finds drift on the device that has it', async () => {
    const site = await start();
    const studies = Array.from({ length: 100 }, (_, index) => String(index));
    for (const [index, studyUid] of studies.entries()) {
      site.store(studyUid, analysed({ Effusion: (index + 0.5) / 100 }), { maker: 'Steady' });
      site.store(studyUid, analysed({ Effusion: (index + 0.5) / 250 }), { maker: 'Shifted' });
    }
    await site.announce(...studies);
    await site.settled();
    const { drift, devices } = monitoringSchema.parse(await monitoringOf(site.context.ledger, { days: 2 }));
    expect(devices).toEqual(['Shifted', 'Steady']);
    expect(drift.filter(({ measure }) => measure === 'probability')).toMatchObject([
      { device: 'Shifted', images: 100, drifted: true },
      { device: 'Steady', images: 100, drifted: false, index: 0, shares: Array(10).fill(0.1) },
    ]);
  });
});
