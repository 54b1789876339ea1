import type { Study } from '@hilum/core';
import { useQuery } from '@tanstack/react-query';
import { ChevronDown, ChevronRight, CircleHelp, Eye, EyeOff, History, Layers, RotateCw } from 'lucide-react';
import type { ReactElement } from 'react';
import { useUnsaved } from '../orchestrator/verdicts.ts';
import { standingOf } from '../reading/judging.ts';
import { usePreferences } from '../reading/preferences.ts';
import { priorQuery } from '../reading/prior.ts';
import { findingsOf, type DatedReport, type StudyImage } from '../reading/reports.ts';
import { useReading } from '../reading/store.ts';
import { PriorityBadge, UncertainBadge } from '../ui/badges.tsx';
import { counted, dicomDate } from '../ui/format.ts';
import { Banner } from '../ui/notice.tsx';
import { PriorSummary } from './change.tsx';
import { CommandButton } from './command-button.tsx';
import { FindingCard } from './finding-card.tsx';

function OverlayControls(): ReactElement {
  const overlaid = useReading((reading) => reading.overlaid);
  const opacity = usePreferences((preferences) => preferences.opacity);
  return (
    <div className="h-line">
      <CommandButton command="hilumOverlay" aria-pressed={overlaid}>
        {overlaid ? <Eye size={14} /> : <EyeOff size={14} />} Overlay
      </CommandButton>
      <input
        type="range"
        className="h-slider mousetrap"
        aria-label="Heat map opacity"
        title="Heat map opacity"
        min={0}
        max={100}
        step={5}
        value={Math.round(100 * opacity)}
        disabled={!overlaid}
        onChange={({ target }) => usePreferences.setState({ opacity: target.valueAsNumber / 100 })}
      />
      <span className="h-opacity h-small h-muted">{Math.round(100 * opacity)}%</span>
    </div>
  );
}

function ReportChoice({ image, report }: { image: StudyImage; report: DatedReport }): ReactElement {
  const pick = (uid: string): void => {
    useReading.setState(({ picked }) => ({ picked: { ...picked, [image.instance.SOPInstanceUID]: uid } }));
  };
  return (
    <select
      className="h-input"
      aria-label="Report"
      value={report.sopInstanceUid}
      onChange={({ target }) => pick(target.value)}
    >
      {image.reports.map(({ sopInstanceUid, date, time, analysis: { pack } }, age) => (
        <option key={sopInstanceUid} value={sopInstanceUid}>
          {age === 0 ? 'Latest' : 'Earlier'} report: {dicomDate(date, time)}, {pack.name} {pack.version}
        </option>
      ))}
    </select>
  );
}

export function ReportView({
  image,
  report,
  study,
}: {
  image: StudyImage;
  report: DatedReport;
  study?: Study | null;
}): ReactElement {
  const { analysis } = report;
  const unfolded = useReading((reading) => reading.unfolded);
  const membersShown = useReading((reading) => reading.membersShown);
  const isCurrent = useReading(({ studyUid }) => studyUid === report.source.studyUid);
  const prior = useQuery({ ...priorQuery(image.instance), enabled: isCurrent });
  const unsaved = useUnsaved(({ verdicts }) => verdicts);
  const { flagged, absent } = findingsOf(report);
  const listedAbsent = absent.filter(({ name }) => unfolded || standingOf(study, unsaved, report, name).own);
  const cards = (findings: typeof flagged): ReactElement[] =>
    findings.map((finding) => <FindingCard key={finding.name} {...{ finding, report, study, prior: prior.data }} />);

  return (
    <>
      {!isCurrent && (
        <Banner icon={History}>
          Another study, of {dicomDate(image.instance.StudyDate) || 'unknown date'}. This is not the one being read, so
          it takes no verdicts.
        </Banner>
      )}
      <div className="h-line">
        <PriorityBadge priority={analysis.priority} />
        {analysis.uncertain && <UncertainBadge />}
        <CommandButton command="hilumMembers" variant="ghost" data-last aria-pressed={membersShown}>
          <Layers size={14} /> Models
        </CommandButton>
      </div>
      {image.reports.length > 1 && <ReportChoice image={image} report={report} />}
      {analysis.unfamiliar && (
        <Banner icon={CircleHelp}>This image is unlike those that the model learnt from. Trust its calls less.</Banner>
      )}
      {analysis.correction && (analysis.correction.inverted || analysis.correction.quarterTurns > 0) && (
        <Banner icon={RotateCw}>
          The image seemed{' '}
          {[analysis.correction.quarterTurns > 0 && 'rotated', analysis.correction.inverted && 'inverted']
            .filter(Boolean)
            .join(' and ')}
          , and the model read a corrected copy.
        </Banner>
      )}
      {isCurrent && <PriorSummary query={prior} analysis={analysis} />}
      {flagged.length > 0 ? (
        <>
          <OverlayControls />
          <ul className="h-findings" aria-label="Flagged and uncertain findings">
            {cards(flagged)}
          </ul>
        </>
      ) : (
        <div className="h-nothing">
          <p className="h-notice-title">Nothing flagged</p>
          <p className="h-muted">
            This does not mean normal. The model looks for {counted(absent.length, 'finding')} only, and it can miss
            those.
          </p>
        </div>
      )}
      {absent.length > 0 && (
        <CommandButton command="hilumUnfold" variant="ghost" data-wide aria-expanded={unfolded}>
          {unfolded ? <ChevronDown size={14} /> : <ChevronRight size={14} />} {absent.length} not flagged
          {study && isCurrent && <span className="h-muted">· add a finding</span>}
        </CommandButton>
      )}
      {listedAbsent.length > 0 && (
        <ul className="h-findings" aria-label="Findings not flagged">
          {cards(listedAbsent)}
        </ul>
      )}
    </>
  );
}
