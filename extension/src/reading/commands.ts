import { attempt, hasOrchestrator, host, navigate, paths } from '../ohif/host.ts';
import type { Hotkey } from '../ohif/types.ts';
import { judgeSelected } from './judging.ts';
import { readAndGoOn, skip } from './leaving.ts';
import { usePreferences } from './preferences.ts';
import { toggleComparison } from './prior.ts';
import { findingsOf } from './reports.ts';
import { reportIn, stepFinding, useReading } from './store.ts';

const OPACITY_STEP = 0.1;

function changeOpacity(by: number): void {
  usePreferences.setState(({ opacity }) => ({
    opacity: Math.min(1, Math.max(0, Math.round(20 * (opacity + by)) / 20)),
  }));
}

interface Command {
  key: string;
  label: string;
  run: () => void;
  /** It may repeat while the key is held. */
  repeats?: true;
  needsOrchestrator?: true;
}

export const COMMANDS = {
  hilumNextFinding: { key: 'j', label: 'Next finding', repeats: true, run: () => stepFinding(1) },
  hilumPreviousFinding: { key: 'k', label: 'Previous finding', repeats: true, run: () => stepFinding(-1) },
  hilumAccept: {
    key: 'a',
    label: 'Accept or add finding',
    needsOrchestrator: true,
    run: () => judgeSelected('present'),
  },
  hilumReject: { key: 'x', label: 'Reject finding', needsOrchestrator: true, run: () => judgeSelected('absent') },
  hilumUnfold: {
    key: 'f',
    label: 'Findings not flagged',
    run: () => {
      const reading = useReading.getState();
      const report = reportIn(reading);
      const selected = reading.unfolded ? reading.selected : report && findingsOf(report).absent[0]?.name;
      useReading.setState({ unfolded: !reading.unfolded, selected });
    },
  },
  hilumMembers: {
    key: 'e',
    label: 'What each model said',
    run: () => useReading.setState(({ membersShown }) => ({ membersShown: !membersShown })),
  },
  hilumOverlay: {
    key: 'o',
    label: 'Show or hide AI overlays',
    run: () =>
      useReading.setState(({ revealed, overlaid }) => (revealed ? { overlaid: !overlaid } : { revealed: true })),
  },
  hilumFainter: { key: '[', label: 'Fainter heat map', repeats: true, run: () => changeOpacity(-OPACITY_STEP) },
  hilumStronger: { key: ']', label: 'Stronger heat map', repeats: true, run: () => changeOpacity(OPACITY_STEP) },
  hilumCompare: { key: 'p', label: 'Compare with prior', run: () => attempt('Nothing to compare', toggleComparison()) },
  hilumReadAndNext: { key: 'n', label: 'Mark read, open next', needsOrchestrator: true, run: readAndGoOn },
  hilumSkip: { key: 's', label: 'Leave unread, open next', needsOrchestrator: true, run: skip },
  hilumList: { key: 'w', label: 'Back to reading list', needsOrchestrator: true, run: () => navigate(paths.list) },
  hilumKeys: {
    key: '?',
    label: 'List these keys',
    run: () => useReading.setState(({ keysShown }) => ({ keysShown: !keysShown })),
  },
} satisfies Record<string, Command>;

export type CommandName = keyof typeof COMMANDS;

export function availableCommands(): [CommandName, Command][] {
  const all = Object.entries(COMMANDS) as [CommandName, Command][];
  return all.filter(([, { needsOrchestrator }]) => !needsOrchestrator || hasOrchestrator());
}

export function commandDefinitions(): Record<string, (options: { evt?: KeyboardEvent }) => void> {
  return Object.fromEntries(
    availableCommands().map(([name, { run, repeats }]) => [
      name,
      ({ evt }) => {
        if (repeats || !evt?.repeat) run();
      },
    ]),
  );
}

/** For segmentation and CT. They hold keys that we need, and Enter, which would stop buttons from working. */
const UNUSED_KEYS = ['enter', 'n', 'e', 'b', 'a', '[', ']', '1', '2', '3', '4'];

/** OHIF's keys with ours, all of which a reader can change in OHIF's preferences. */
export function withOurHotkeys(hotkeys: Hotkey[]): Hotkey[] {
  return [
    ...availableCommands().map(([commandName, { key, label }]) => ({ commandName, label, keys: [key] })),
    ...hotkeys.filter(({ keys }) => !UNUSED_KEYS.includes(String(keys))),
  ];
}

export function keyOf(command: CommandName): string {
  const bound = Object.values(host.hotkeysManager.hotkeyDefinitions).find(({ commandName }) => commandName === command);
  return [bound?.keys ?? COMMANDS[command].key].flat().join('+').toUpperCase();
}
