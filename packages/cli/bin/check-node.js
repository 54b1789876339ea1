// An older Node would stop at a syntax error deep in the bundle, so this file uses nothing that it lacks.
const [major, minor] = process.versions.node.split('.').map(Number);

if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`Hilum needs Node 20.19 or later, and this is Node ${process.versions.node}.`);
  process.exit(1);
}
