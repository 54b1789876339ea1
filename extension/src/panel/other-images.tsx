import type { ReactElement } from 'react';
import { attempt, services } from '../ohif/host.ts';
import { analysedImages, findingsOf, type StudyImage } from '../reading/reports.ts';
import { useReading } from '../reading/store.ts';
import { hang } from '../reading/studies.ts';
import { PriorityBadge } from '../ui/badges.tsx';
import { callLabel } from '../ui/format.ts';

function show(image: StudyImage): void {
  const showing = Object.entries(useReading.getState().drawn).find(([, uid]) => uid === image.instance.SOPInstanceUID);
  if (showing) services().viewportGridService.setActiveViewportId(showing[0]);
  else attempt('The image could not be shown', hang([image]));
}

/** The study's other results, which a reader would otherwise see only by opening each image. */
export function OtherImages({ active }: { active?: StudyImage }): ReactElement | null {
  const images = useReading((reading) => reading.images);
  const studyUid = useReading((reading) => reading.studyUid ?? '');
  const others = analysedImages(images, studyUid).filter((image) => image !== active);
  if (others.length === 0) return null;
  return (
    <section className="h-others" aria-label="Other analysed images">
      <p className="h-muted h-small">
        {active?.instance.StudyInstanceUID === studyUid ? 'Also analysed in this study' : 'The study being read'}
      </p>
      {others.map((image) => {
        const { SOPInstanceUID, SeriesDescription, ViewPosition } = image.instance;
        const report = image.reports[0]!;
        const calls = findingsOf(report).flagged.map(callLabel);
        return (
          <button key={SOPInstanceUID} className="h-other" onClick={() => show(image)}>
            <span className="h-stack">
              <span className="h-clipped">{SeriesDescription || ViewPosition || 'Frontal chest'}</span>
              <span className="h-clipped h-muted h-small">{calls.join(', ') || 'Nothing flagged'}</span>
            </span>
            <PriorityBadge priority={report.analysis.priority} />
          </button>
        );
      })}
    </section>
  );
}
