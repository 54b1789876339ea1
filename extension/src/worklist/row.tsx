import { priorityOf, probabilityLabel, type WorklistRow } from '@hilum/core';
import { CircleAlert, CircleSlash, Clock, EyeOff, LoaderCircle } from 'lucide-react';
import { memo, type MouseEvent, type ReactElement } from 'react';
import { attempt, navigate, studyPath } from '../ohif/host.ts';
import { triageRules } from '../orchestrator/queries.ts';
import { markRead, retry } from '../orchestrator/updates.ts';
import { PriorityBadge, UncertainBadge } from '../ui/badges.tsx';
import { ageOf, callLabel, capitalised, dicomDate, moment, personName, waitingTime } from '../ui/format.ts';
import { Link } from '../ui/link.tsx';

const STATE_ICONS = { pending: LoaderCircle, skipped: CircleSlash, failed: CircleAlert };
const MAX_FINDINGS = 3;

export const rowId = (studyUid: string): string => `hilum-row-${studyUid}`;

export function toggleRead({ studyUid, read }: WorklistRow): void {
  attempt('The study could not be marked', markRead(studyUid, !read));
}

export function retryRow({ studyUid, state }: WorklistRow): void {
  if (state === 'failed') attempt('Could not try again', retry(studyUid));
}

function StateBadge({ state }: { state: keyof typeof STATE_ICONS }): ReactElement {
  const Icon = STATE_ICONS[state];
  return (
    <span className="h-badge" data-tone={state}>
      <Icon size={13} /> {capitalised(state)}
    </span>
  );
}

function Findings({ row: { findings, uncertain, priority } }: { row: WorklistRow }): ReactElement {
  const described = findings.map((finding) => ({
    ...finding,
    label: callLabel(finding),
    figure: probabilityLabel(finding.probability),
    // Those that raised the study are marked as its badge is.
    raises: priorityOf(finding, triageRules()),
  }));
  const rest = described.slice(MAX_FINDINGS);
  return (
    <>
      {uncertain && <UncertainBadge />}
      {described.slice(0, MAX_FINDINGS).map(({ name, call, label, figure, raises }) => (
        <span key={name} className="h-chip" data-call={call} data-raises={raises}>
          {label} <small>{figure}</small>
        </span>
      ))}
      {rest.length > 0 && (
        <span className="h-muted" title={rest.map(({ label, figure }) => `${label} ${figure}`).join(', ')}>
          +{rest.length} more
        </span>
      )}
      {priority && findings.length === 0 && <span className="h-muted">Nothing flagged</span>}
    </>
  );
}

interface RowProps {
  row: WorklistRow;
  index: number;
  top: number;
  /** Whole minutes, so that a row is drawn again only when its text changes. */
  waitedMinutes: number;
  active: boolean;
  findingsHidden: boolean;
}

export const Row = memo(function Row({
  row,
  index,
  top,
  waitedMinutes,
  active,
  findingsHidden,
}: RowProps): ReactElement {
  const { studyUid, patient, state, priority, reason, read, overdue } = row;
  const name = personName(patient.name) || 'No name';
  const only = (action: (row: WorklistRow) => void) => (event: MouseEvent) => {
    event.stopPropagation();
    action(row);
  };
  return (
    <div
      id={rowId(studyUid)}
      role="row"
      aria-rowindex={index + 2}
      aria-selected={active}
      className="h-row"
      data-priority={priority}
      style={{ transform: `translateY(${top}px)` }}
      onClick={() => navigate(studyPath(studyUid))}
    >
      <div role="gridcell">
        {priority ? <PriorityBadge priority={priority} /> : state !== 'triaged' && <StateBadge state={state} />}
      </div>
      <div role="gridcell" className="h-stack">
        <Link to={studyPath(studyUid)} tabIndex={-1} className="h-clipped h-patient" title={name}>
          <bdi>{name}</bdi>
        </Link>
        <span className="h-clipped h-muted h-small">
          {[patient.id, patient.sex, ageOf(patient, row.studyDate)].filter(Boolean).join(' · ')}
        </span>
      </div>
      <div role="gridcell" className="h-line h-row-findings">
        {priority && state !== 'triaged' && <StateBadge state={state} />}
        {priority && findingsHidden ? (
          <span className="h-line h-muted">
            <EyeOff size={13} /> Hidden
          </span>
        ) : (
          <Findings row={row} />
        )}
        {state !== 'triaged' && (
          <span className="h-clipped h-muted" title={reason?.message}>
            {reason?.message ?? 'Waiting for analysis'}
          </span>
        )}
      </div>
      <div role="gridcell" className="h-stack">
        <span className="h-clipped">{dicomDate(row.studyDate, row.studyTime) || 'Undated'}</span>
        <span className="h-clipped h-muted h-small">
          {[row.accessionNumber, row.description].filter(Boolean).join(' · ')}
        </span>
      </div>
      <div role="gridcell" className="h-stack" title={`Arrived ${moment(row.arrivedAt)}`}>
        {read ? (
          <>
            <span className="h-clipped">
              Read by <bdi>{read.by}</bdi>
            </span>
            <span className="h-muted h-small">{moment(read.at)}</span>
          </>
        ) : (
          <span>{row.lane === 'live' ? waitingTime(60_000 * waitedMinutes) : 'Back-filled'}</span>
        )}
        {overdue && !read && (
          <span className="h-overdue h-small">
            <Clock size={12} /> Overdue
          </span>
        )}
      </div>
      <div role="gridcell" className="h-line h-row-actions">
        {state === 'failed' && (
          <button
            className="h-button"
            data-variant="ghost"
            tabIndex={-1}
            title="Analyse again (R)"
            onClick={only(retryRow)}
          >
            Retry
          </button>
        )}
        <button className="h-button h-on-hand" data-variant="ghost" tabIndex={-1} onClick={only(toggleRead)}>
          {read ? 'Mark unread' : 'Mark read'}
        </button>
      </div>
    </div>
  );
});
