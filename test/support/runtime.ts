import { createRuntime, loadSettings } from '@hilum/runtime';

/** A runtime whose log is kept in `logs`. */
export function testRuntime(env = {}) {
  const logs = [];
  const runtime = createRuntime('test', loadSettings({ env }), { write: (line) => logs.push(JSON.parse(line)) });
  return Object.assign(runtime, { logs });
}
