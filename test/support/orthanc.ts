export { startOrthanc } from '../../scripts/servers/orthanc.js';
export { freePorts } from '../../scripts/servers/server.js';
