// Studies through crashes and bad replies, after npm run build: node test/hospital/fault-run.js [--studies N] [--embedded]
import { parseArgs } from 'node:util';
import { faultRun } from './support/fault-run.js';

const { values } = parseArgs({
  options: { studies: { type: 'string', default: '1000' }, embedded: { type: 'boolean' } },
});
process.on('SIGINT', () => process.exit(130));

const seconds = () => Math.round(performance.now() / 1000);
const say = (line) => console.error(`${seconds()} s  ${line}`);
const result = await faultRun({ count: Number(values.studies), embedded: values.embedded, say });
console.log({ ...result, seconds: seconds() });
process.exitCode = result.problems.length > 0 ? 1 : 0;
