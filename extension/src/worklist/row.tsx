import { type WorklistRow } from '@hilum/core';
import { CircleAlert, CircleSlash, Clock, EyeOff, LoaderCircle } from 'lucide-react';
import { memo, useLayoutEffect, useRef, type MouseEvent, type ReactElement } from 'react';
import { attempt, navigate, studyPath } from '../ohif/host.ts';
import { markRead, retry } from '../orchestrator/updates.ts';
import { PriorityBadge } from '../ui/badges.tsx';
import { ageOf, capitalised, dicomDate, moment, personName, waitingTime } from '../ui/format.ts';
import { Link } from '../ui/link.tsx';
import { REACTION_MS } from '../ui/reaction.ts';
import { Findings } from './findings.tsx';

const STATE_ICONS = { pending: LoaderCircle, skipped: CircleSlash, failed: CircleAlert };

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

interface RowProps {
  row: WorklistRow;
  index: number;
  top: number;
  /** Whole minutes, so that a row is drawn again only when its text changes. */
  waitedMinutes: number;
  active: boolean;
  findingsHidden: boolean;
  findingsRoom: number;
}

export const Row = memo(function Row({
  row,
  index,
  top,
  waitedMinutes,
  active,
  findingsHidden,
  findingsRoom,
}: RowProps): ReactElement {
  const { studyUid, patient, state, priority, reason, read, overdue } = row;
  const name = personName(patient.name) || 'No name';
  const only = (action: (row: WorklistRow) => void) => (event: MouseEvent) => {
    event.stopPropagation();
    action(row);
  };
  // A double click, or a live change, can bring another study under the pointer.
  const movedAt = useRef(0);
  useLayoutEffect(() => {
    movedAt.current = performance.now();
  }, [index, read]);
  const markIfStill = (): void => {
    if (performance.now() - movedAt.current >= REACTION_MS) toggleRead(row);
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
          <Findings row={row} room={state === 'triaged' ? findingsRoom : 0} />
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
        <button className="h-button h-on-hand" data-variant="ghost" tabIndex={-1} onClick={only(markIfStill)}>
          {read ? 'Mark unread' : 'Mark read'}
        </button>
      </div>
    </div>
  );
});
