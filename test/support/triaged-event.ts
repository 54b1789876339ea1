import { studyTriagedSchema } from '@hilum/core';

export function triagedEvent(changes = {}) {
  return studyTriagedSchema.parse({
    version: 1,
    id: '3f2b8c1e-9d4a-4e6b-8a57-0c1d2e3f4a5b',
    revision: 1,
    studyUid: '1.2.3.4',
    patient: { name: 'Müller^Zoë^A^Dr^Jr', id: 'P-17', issuer: 'WEST', birthDate: '19580214', sex: 'F' },
    accessionNumber: 'A100',
    studyDate: '20260302',
    studyTime: '091500.25',
    state: 'triaged',
    priority: 'critical',
    uncertain: false,
    findings: [
      { name: 'Pneumothorax', call: 'present', probability: 0.812 },
      { name: 'Support Devices', call: 'uncertain', probability: 0.3 },
    ],
    pack: { name: 'default', version: '1.0', digest: 'ab' },
    reports: [{ seriesUid: '2.25.1', sopInstanceUid: '2.25.2' }],
    arrivedAt: '2026-03-02T09:15:30.000Z',
    triagedAt: '2026-03-02T09:15:31.000Z',
    ...changes,
  });
}

const nothing = { findings: [], priority: 'routine' };
const unread = { findings: [], priority: undefined, pack: undefined, reports: [] };

export const EVERY_KIND = {
  critical: triagedEvent(),
  routine: triagedEvent(nothing),
  skipped: triagedEvent({ ...unread, state: 'skipped', reason: { code: 'child', message: 'The patient is a child.' } }),
  partlyFailed: triagedEvent({
    ...nothing,
    state: 'failed',
    reason: { code: 'truncated', message: 'The file is cut.' },
  }),
  pending: triagedEvent({ state: 'pending', uncertain: true }),
};
