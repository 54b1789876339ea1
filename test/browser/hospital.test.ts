import { describeWith } from '../support/outside.ts';
import { NEEDS } from '../support/servers.ts';
import { readersJourney } from './journey.ts';
import { startHospital } from './support/set-ups.ts';

describeWith(['chromium', ...Object.values(NEEDS).flat()], 'the viewer, in front of Orthanc', () => {
  readersJourney(startHospital);
});
