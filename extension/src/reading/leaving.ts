import { comparePriority } from '@hilum/core';
import { attempt } from '../ohif/host.ts';
import { knownStudy, queryClient, studyQuery } from '../orchestrator/queries.ts';
import { markRead } from '../orchestrator/updates.ts';
import { REACTION_MS } from '../ui/reaction.ts';
import { openNext } from '../worklist/next.ts';
import { canFinish, unseenImages, useReading } from './store.ts';
import { hang } from './studies.ts';

/** The orchestrator reopens a study for an alert that comes after its mark. This covers one that came just before. */
async function markUnlessChanged(studyUid: string): Promise<void> {
  const shown = knownStudy(studyUid);
  const latest = await queryClient.query({ ...studyQuery(studyUid), staleTime: 0 });
  if (shown && latest) {
    const hasRisen = comparePriority(latest.priority ?? 'routine', shown.priority ?? 'routine') < 0;
    if (hasRisen || latest.images.length > shown.images.length)
      throw new Error('A new image or result has just come. Look at the study again.');
  }
  await markRead(studyUid, true);
}

function leave(failure: string, going: Promise<void>): void {
  useReading.setState({ leaving: true });
  attempt(failure, going);
  going.catch(() => useReading.setState({ leaving: false }));
}

export function skip(): void {
  const { studyUid, leaving } = useReading.getState();
  if (studyUid && !leaving) leave('Could not go on', openNext({ skipping: studyUid }));
}

/** Shows each radiograph that has not been on screen, and only then marks the study. */
export function readAndGoOn(): void {
  const reading = useReading.getState();
  const { studyUid, lastShownAt } = reading;
  if (!studyUid || !canFinish(reading) || performance.now() - lastShownAt < REACTION_MS) return;
  const [unseen] = unseenImages(reading);
  if (knownStudy(studyUid)?.read) skip();
  else if (unseen) attempt('The image could not be shown', hang([unseen]));
  else leave('Could not mark as read and go on', openNext({ after: markUnlessChanged(studyUid) }));
}
