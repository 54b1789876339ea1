export { startServers } from '../../scripts/servers/index.js';

/** For `describeWith`. */
export const NEEDS = { kafka: ['java', 'mvn'], postgres: ['pg_lsclusters'], orthanc: ['Orthanc', 'storescu'] };
