import { until } from '../../scripts/servers/server.js';

export { until };

/** What `check` gives once it stops throwing. If it never does, its last error. */
export async function eventually(check, timeoutMs = 90_000) {
  let failure;
  const attempt = async () => {
    try {
      return { result: await check() };
    } catch (error) {
      failure = error;
    }
  };
  const passed = await until('a check', attempt, { timeoutMs, everyMs: 150 }).catch(() => Promise.reject(failure));
  return passed.result;
}
