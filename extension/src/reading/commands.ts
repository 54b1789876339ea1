import type { Call, Finding, Study, Verdict } from '@hilum/core';
import { attempt, hasOrchestrator, host, navigate, paths } from '../ohif/host.ts';
import type { Hotkey } from '../ohif/types.ts';
import { queryClient, sendVerdict, sessionQuery, studyQuery } from '../orchestrator/queries.ts';
import { markRead } from '../orchestrator/updates.ts';
import { openNext } from '../worklist/next.ts';
import { usePreferences } from './preferences.ts';
import { toggleComparison } from './prior.ts';
import { findingsOf, type DatedReport } from './reports.ts';
import { hasDrawn, listedFindings, reportIn, selectedFinding, useReading } from './store.ts';

const OPACITY_STEP = 0.1;

export function verdictsOn(study: Study | null | undefined, report: DatedReport, name: string): Verdict[] {
  const image = report.source.sopInstanceUid;
  return study?.verdicts.filter(({ sopInstanceUid, finding }) => sopInstanceUid === image && finding === name) ?? [];
}

export function isOwn({ readerId }: Verdict): boolean {
  return readerId === queryClient.getQueryData(sessionQuery.queryKey)?.user.id;
}

/** The orchestrator keeps verdicts only on what it has analysed itself. */
export function canJudge(study: Study | null | undefined, { source }: DatedReport, name: string): boolean {
  const image = study?.images.find(({ sopInstanceUid }) => sopInstanceUid === source.sopInstanceUid);
  return image?.analysis?.findings.some((finding) => finding.name === name) ?? false;
}

/** Giving the same verdict again withdraws it. Returns whether one now stands. */
export function judge(report: DatedReport, { name }: Finding, verdict: Call): boolean {
  const study = queryClient.getQueryData<Study | null>(studyQuery(report.source.studyUid).queryKey);
  const stands = verdictsOn(study, report, name).find(isOwn)?.verdict !== verdict;
  attempt('Your verdict was not saved', sendVerdict(report.source, name, stands ? verdict : null));
  return stands;
}

function step(by: number): void {
  const reading = useReading.getState();
  const listed = listedFindings(reading);
  const at = listed.indexOf(selectedFinding(reading)!);
  useReading.setState({ selected: listed.at((at + by) % listed.length)?.name });
}

function judgeSelected(verdict: Call): void {
  const reading = useReading.getState();
  const [report, finding] = [reportIn(reading), selectedFinding(reading)];
  if (!report || !finding || !hasOrchestrator()) return;
  const { flagged } = findingsOf(report);
  const hasNext = flagged.includes(finding) && finding !== flagged.at(-1);
  if (judge(report, finding, verdict) && hasNext) step(1);
}

function changeOpacity(by: number): void {
  usePreferences.setState(({ opacity }) => ({
    opacity: Math.min(1, Math.max(0, Math.round(20 * (opacity + by)) / 20)),
  }));
}

let leaving = false;

function leave(asRead: boolean): void {
  const { studyUid } = useReading.getState();
  if (!studyUid || !hasOrchestrator() || leaving) return;
  // A second press, made while the next study loads, must not mark one that nobody has seen.
  if (asRead && !hasDrawn(useReading.getState())) return;
  leaving = true;
  const done = (asRead ? markRead(studyUid, true) : Promise.resolve()).then(() => openNext(studyUid));
  attempt(
    asRead ? 'Could not mark as read and go on' : 'Could not go on',
    done.finally(() => (leaving = false)),
  );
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
  hilumNextFinding: { key: 'j', label: 'Next finding', repeats: true, run: () => step(1) },
  hilumPreviousFinding: { key: 'k', label: 'Previous finding', repeats: true, run: () => step(-1) },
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
  hilumReadAndNext: { key: 'n', label: 'Mark read, open next', needsOrchestrator: true, run: () => leave(true) },
  hilumSkip: { key: 's', label: 'Leave unread, open next', needsOrchestrator: true, run: () => leave(false) },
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
