import { RESEARCH_NOTICE, type Study } from '@hilum/core';
import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { CircleAlert, EyeOff, Keyboard, MousePointerClick } from 'lucide-react';
import type { KeyboardEvent, ReactElement } from 'react';
import { hasOrchestrator } from '../ohif/host.ts';
import { sessionQuery, studyQuery } from '../orchestrator/queries.ts';
import { availableCommands, keyOf } from '../reading/commands.ts';
import { IMAGE_FAILURE } from '../reading/image-failures.ts';
import { imageIn, reportIn, useReading } from '../reading/store.ts';
import { HideUntilAsked } from '../ui/controls.tsx';
import { Banner, Notice } from '../ui/notice.tsx';
import { UnsavedBanner } from '../ui/unsaved-banner.tsx';
import { CommandButton } from './command-button.tsx';
import { NoReport } from './no-report.tsx';
import { OtherImages } from './other-images.tsx';
import { ReportView } from './report-view.tsx';
import { StudyActions } from './study-actions.tsx';

function useStudy(studyUid = ''): UseQueryResult<Study | null> {
  return useQuery({ ...studyQuery(studyUid), enabled: hasOrchestrator() && studyUid !== '' });
}

/** OHIF binds Space and the arrows for the whole page, which would take them from the control that has the focus. */
function keepControlKeys(event: KeyboardEvent): void {
  const isSlider = event.target instanceof HTMLInputElement && event.target.type === 'range';
  if (event.key === ' ' || (isSlider && /^(Arrow|Home|End|Page)/.test(event.key))) event.stopPropagation();
}

function NoImage(): ReactElement {
  const { failed, loaded, images, drawn } = useReading();
  if (failed.length > 0)
    return (
      <Notice kind="error" title={IMAGE_FAILURE.title}>
        {IMAGE_FAILURE.message}
      </Notice>
    );
  if (loaded && images.length === 0) {
    return (
      <Notice kind="error" title="There is no image to show">
        The study holds none, or the archive did not answer.
      </Notice>
    );
  }
  if (Object.keys(drawn).length === 0) return <Notice kind="loading" title="Waiting for the image" />;
  return <Notice kind="empty" icon={MousePointerClick} title="Select an image to see its result" />;
}

/** One image's result must not pass for the whole study's. */
function Unfinished({ study: { state, reason } }: { study: Study }): ReactElement | null {
  if (state !== 'failed' && state !== 'pending') return null;
  return (
    <Banner icon={CircleAlert}>
      {state === 'failed' ? 'Part of this study was not analysed.' : 'Part of this study is still being analysed.'}{' '}
      {reason?.message}
    </Banner>
  );
}

function Result(): ReactElement {
  const image = useReading(imageIn);
  const report = useReading(reportIn);
  const revealed = useReading((reading) => reading.revealed);
  const imageFailed = useReading((reading) => reading.failed.length > 0);
  const study = useStudy(image?.instance.StudyInstanceUID);

  if (!revealed) {
    const action = (
      <CommandButton command="hilumOverlay" variant="primary">
        Show AI findings
      </CommandButton>
    );
    return (
      <Notice kind="empty" icon={EyeOff} title="AI findings are hidden" action={action}>
        Read the image first, then ask.
      </Notice>
    );
  }
  return (
    <>
      {study.error && <Banner icon={CircleAlert}>{study.error.message}</Banner>}
      {image && imageFailed && <Banner icon={CircleAlert}>Another image could not be shown.</Banner>}
      {report && study.data && <Unfinished study={study.data} />}
      {!image && <NoImage />}
      {image && !report && <NoReport image={image} study={study.data} />}
      {image && report && <ReportView image={image} report={report} study={study.data} />}
      {(image ?? imageFailed) && <OtherImages active={image} />}
    </>
  );
}

function Keys(): ReactElement {
  return (
    <dl className="h-keys h-small" aria-label="Keys">
      {availableCommands().map(([name, { label }]) => (
        <div key={name}>
          <dt>
            <kbd>{keyOf(name)}</kbd>
          </dt>
          <dd>{label}</dd>
        </div>
      ))}
    </dl>
  );
}

export function FindingsPanel(): ReactElement {
  // The site's rules order the findings, and the reader's name tells their verdicts from others'.
  useQuery({ ...sessionQuery, enabled: hasOrchestrator(), notifyOnChangeProps: ['data'] });
  const study = useStudy(useReading((reading) => reading.studyUid)).data;
  const pack = useReading(reportIn)?.analysis.pack;
  const keysShown = useReading((reading) => reading.keysShown);
  return (
    <section className="h-panel" aria-label="Hilum AI" onKeyDown={keepControlKeys}>
      <div className="h-panel-body">
        <Result />
      </div>
      <div className="h-panel-foot">
        {keysShown && <Keys />}
        <UnsavedBanner />
        {study && <StudyActions study={study} />}
        <div className="h-line h-apart h-small">
          <HideUntilAsked />
          <CommandButton command="hilumKeys" variant="ghost" aria-label="Keys" aria-expanded={keysShown}>
            <Keyboard size={14} />
          </CommandButton>
        </div>
        <p className="h-fine">
          {RESEARCH_NOTICE}
          {pack && (
            <span title={`SHA-256 ${pack.digest}`}>
              {' '}
              Model pack: {pack.name} {pack.version}
            </span>
          )}
        </p>
      </div>
    </section>
  );
}
