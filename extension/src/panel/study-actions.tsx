import type { Study } from '@hilum/core';
import { useQuery } from '@tanstack/react-query';
import { TriangleAlert } from 'lucide-react';
import type { ReactElement } from 'react';
import { attempt } from '../ohif/host.ts';
import { countsQuery } from '../orchestrator/queries.ts';
import { markRead, useUpdates } from '../orchestrator/updates.ts';
import { canFinish, unseenImages, useReading } from '../reading/store.ts';
import { counted, moment } from '../ui/format.ts';
import { CommandButton } from './command-button.tsx';

export function StudyActions({ study: { studyUid, read, priority, lane } }: { study: Study }): ReactElement {
  const counts = useQuery(countsQuery).data;
  const isLost = useUpdates(({ connection }) => connection === 'lost');
  const ready = useReading(canFinish);
  const unseen = useReading((reading) => (reading.seen.length > 0 ? unseenImages(reading).length : 0));
  const next = unseen > 0 ? `Next image (${unseen} not seen)` : 'Mark read and next';
  const critical = (counts?.priority.critical ?? 0) - Number(priority === 'critical' && lane === 'live' && !read);
  return (
    <>
      <p className="h-line h-apart h-small" role="status">
        {isLost ? (
          <span className="h-waiting">Not updating</span>
        ) : (
          <span className="h-muted">{counts && `${counts.unread.toLocaleString()} unread`}</span>
        )}
        {critical > 0 && (
          <span className="h-line h-waiting">
            <TriangleAlert size={13} /> {counted(critical, 'other critical study', 'other critical studies')}
          </span>
        )}
      </p>
      {read && (
        <p className="h-line h-apart h-small">
          <span className="h-muted">
            Read by <bdi>{read.by}</bdi>, {moment(read.at)}
          </span>
          <button
            className="h-button"
            data-variant="ghost"
            onClick={() => attempt('Could not mark as unread', markRead(studyUid, false))}
          >
            Mark unread
          </button>
        </p>
      )}
      <div className="h-line">
        <CommandButton
          command={read ? 'hilumSkip' : 'hilumReadAndNext'}
          variant="primary"
          data-wide
          disabled={!read && !ready}
        >
          {read ? 'Next unread' : next}
        </CommandButton>
        {!read && <CommandButton command="hilumSkip">Skip</CommandButton>}
      </div>
    </>
  );
}
