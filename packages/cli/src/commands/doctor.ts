import { loadSettings } from '@hilum/runtime';
import { diagnose, type Service } from '../doctor/diagnose.ts';
import { settingsList } from '../doctor/settings-list.ts';
import { columns, printable, styled } from '../terminal/text.ts';

const MARKS = { ok: styled('green', 'ok'), failed: styled('red', 'FAILED'), off: styled('dim', 'off') };

export async function doctorCommand(
  service: Service | undefined,
  { json, list }: { json?: boolean; list?: boolean },
): Promise<void> {
  if (list) {
    process.stdout.write(`${settingsList()}\n`);
    return;
  }
  const results = await diagnose(loadSettings(), service);
  const lines = json
    ? results.map((result) => JSON.stringify(result)).join('\n')
    : columns(results.map(({ name, status, detail }) => [MARKS[status], name, printable(detail)]));
  if (results.some(({ status }) => status === 'failed')) process.exitCode = 1;
  // A connection that never answered would keep the process alive.
  process.stdout.write(`${lines}\n`, () => process.exit());
}
