import { findingLabel, probabilityLabel, spreadLabel, type Call, type Finding, type Study } from '@hilum/core';
import { Check, CircleHelp, Flag, Minus, Plus, X, type LucideIcon } from 'lucide-react';
import { useEffect, useRef, type ReactElement } from 'react';
import { useUnsaved } from '../orchestrator/verdicts.ts';
import { keyOf } from '../reading/commands.ts';
import { canJudge, judge, standingOf } from '../reading/judging.ts';
import { earlierCall, type Prior } from '../reading/prior.ts';
import type { DatedReport } from '../reading/reports.ts';
import { selectedFinding, useReading } from '../reading/store.ts';
import { moment } from '../ui/format.ts';
import { Change } from './change.tsx';
import { Members } from './members.tsx';
import { Scale } from './scale.tsx';

const ICONS = { present: Flag, uncertain: CircleHelp, absent: Minus };
const CALL_WORDS = { present: 'Flagged', uncertain: 'Uncertain', absent: 'Not flagged' };

/** For each of the model's calls: what a reader can answer, and how it then reads. */
const ANSWERS: Record<Call, { verdict: Call; action: string; done: string; icon: LucideIcon }[]> = {
  present: [
    { verdict: 'present', action: 'Accept', done: 'Accepted', icon: Check },
    { verdict: 'absent', action: 'Reject', done: 'Rejected', icon: X },
  ],
  uncertain: [
    { verdict: 'present', action: 'Present', done: 'Marked present', icon: Check },
    { verdict: 'absent', action: 'Absent', done: 'Marked absent', icon: X },
  ],
  absent: [{ verdict: 'present', action: 'Add', done: 'Added', icon: Plus }],
};

interface FindingCardProps {
  finding: Finding;
  report: DatedReport;
  study?: Study | null;
  prior?: Prior | null;
}

export function FindingCard({ finding, report, study, prior }: FindingCardProps): ReactElement {
  const { name, call, probability, threshold } = finding;
  const selected = useReading((reading) => selectedFinding(reading) === finding);
  const membersShown = useReading((reading) => reading.membersShown);
  const card = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (selected) card.current?.scrollIntoView({ block: 'nearest' });
  }, [selected, membersShown]);

  const select = (): void => useReading.setState({ selected: name });
  const Icon = ICONS[call];
  const label = findingLabel(name);
  const before = earlierCall(prior, name);
  const { verdicts: unsaved, setback } = useUnsaved();
  const { own, saving, saved } = standingOf(study, unsaved, report, name);
  const done = (verdict: Call): string =>
    ANSWERS[call].find((answer) => answer.verdict === verdict)?.done ?? `Marked ${verdict}`;
  const isBrief = call === 'absent' && !selected;

  const answers = canJudge(study, report, name) && (
    <span className="h-answers">
      {ANSWERS[call].map(({ verdict, action, icon: AnswerIcon }) => (
        <button
          key={verdict}
          className="h-button"
          aria-label={`${action}: ${label}`}
          aria-pressed={own === verdict}
          title={
            own === verdict
              ? 'Press again to withdraw'
              : `${action} (${keyOf(verdict === 'present' ? 'hilumAccept' : 'hilumReject')})`
          }
          onClick={({ detail }) => {
            // The second half of a double click would withdraw what the first half gave.
            if (detail < 2) judge(report, finding, verdict);
          }}
        >
          <AnswerIcon size={13} /> {action}
        </button>
      ))}
    </span>
  );

  return (
    <li
      ref={card}
      className="h-finding"
      data-call={call}
      data-selected={selected}
      data-verdict={own}
      onClick={select}
      onFocus={({ target }) => {
        // A click selects on release, or the cards could move between press and release.
        if (target.matches(':focus-visible')) select();
      }}
    >
      <div className="h-line">
        <button className="h-finding-name" aria-current={selected}>
          <Icon size={14} />
          <span className="h-clipped">{label}</span>
          <span className={call === 'uncertain' ? 'h-call' : 'h-unseen'}>{CALL_WORDS[call]}</span>
          {call === 'present' && before?.call === 'absent' && (
            <span className="h-new" title="Not flagged on the prior">
              New
            </span>
          )}
          <span className="h-probability">
            {probabilityLabel(probability)}
            {!isBrief && (
              <small title="Spread over the Monte Carlo dropout samples, in points"> {spreadLabel(finding.std)}</small>
            )}
          </span>
        </button>
        {call === 'absent' && answers}
      </div>
      {!isBrief && (
        <>
          <div className="h-line h-small h-muted">
            <Scale finding={finding} />
            {before && <Change now={finding} before={before} />}
          </div>
          <div className="h-line h-apart h-small h-muted">
            Threshold {probabilityLabel(threshold)}
            {call !== 'absent' && answers}
          </div>
        </>
      )}
      {saved.map(({ readerId, verdict, by, at }) => (
        <p key={readerId} className="h-verdict h-small">
          {done(verdict)} by <bdi>{by}</bdi>, {moment(at)}
        </p>
      ))}
      {saving && own && (
        <p className="h-verdict h-small" data-unsaved={Boolean(setback)}>
          {done(own)}, {setback ? 'not saved yet' : 'saving…'}
        </p>
      )}
      {selected && membersShown && <Members finding={finding} />}
    </li>
  );
}
