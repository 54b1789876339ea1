import type { Study } from '@hilum/core';
import { useQuery } from '@tanstack/react-query';
import { CircleSlash, EyeOff } from 'lucide-react';
import type { ReactElement } from 'react';
import { attempt, hasOrchestrator } from '../ohif/host.ts';
import { sessionQuery } from '../orchestrator/queries.ts';
import { retry } from '../orchestrator/updates.ts';
import type { StudyImage } from '../reading/reports.ts';
import { useReading } from '../reading/store.ts';
import { Notice } from '../ui/notice.tsx';

/** Says why an image has no result, so that silence is not taken for a normal one. */
export function NoReport({ image: { instance }, study }: { image: StudyImage; study?: Study | null }): ReactElement {
  const shadow = useQuery({ ...sessionQuery, enabled: hasOrchestrator() }).data?.shadow;
  const unreadable = useReading((reading) =>
    reading.unreadable.find(({ studyUid }) => studyUid === instance.StudyInstanceUID),
  );
  const result = study?.images.find(({ sopInstanceUid }) => sopInstanceUid === instance.SOPInstanceUID);
  const { status, reason } = result ?? { status: study?.state, reason: study?.reason };

  if (study && status === 'failed') {
    const action = (
      <button className="h-button" onClick={() => attempt('Could not try again', retry(study.studyUid))}>
        Analyse again
      </button>
    );
    return (
      <Notice kind="error" title="The analysis failed" action={action}>
        {reason?.message}
      </Notice>
    );
  }
  if (status === 'pending') {
    return (
      <Notice kind="loading" title="Being analysed">
        {reason?.message ?? 'The result will appear here.'}
      </Notice>
    );
  }
  if (status !== 'skipped' && unreadable) {
    return (
      <Notice kind="error" title="A report in this study cannot be read">
        {unreadable.message}
      </Notice>
    );
  }
  if (status === 'analysed' && shadow) {
    return (
      <Notice kind="empty" icon={EyeOff} title="Shadow mode">
        This image was analysed, but no report is stored or shown here.
      </Notice>
    );
  }
  return (
    <Notice
      kind="empty"
      icon={CircleSlash}
      title={status === 'analysed' ? 'The report is not loaded' : 'This image was not analysed'}
    >
      {reason?.message ?? 'The archive holds no Hilum report for it.'} That says nothing about whether it is normal.
    </Notice>
  );
}
