import { QueryObserver } from '@tanstack/react-query';
import { repairAccessibility } from '../ohif/accessibility.ts';
import { attempt, hasOrchestrator, services } from '../ohif/host.ts';
import { queryClient, studyQuery } from '../orchestrator/queries.ts';
import { followUpdates } from '../orchestrator/updates.ts';
import { overlayViewports } from '../overlay/viewports.ts';
import { reportImageFailures } from './image-failures.ts';
import { usePreferences } from './preferences.ts';
import { contentsOf } from './reports.ts';
import { useReading } from './store.ts';
import { followLoads, loadedInstanceUids, loadsSettled, loadStudy } from './studies.ts';

/** Fetches any report or image that reaches the archive while the study is open. */
function followResults(studyUid: string): () => void {
  followUpdates();
  let following = true;
  const sought = new Set<string>();
  const observer = new QueryObserver(queryClient, studyQuery(studyUid));
  const catchUp = (): void => {
    const study = observer.getCurrentResult().data;
    if (!study || !useReading.getState().loaded) return;
    const loaded = loadedInstanceUids();
    const missing = study.images
      .flatMap(({ sopInstanceUid, reportUid }) => [sopInstanceUid, reportUid ?? sopInstanceUid])
      .filter((uid) => !loaded.has(uid) && !sought.has(uid));
    for (const uid of missing) sought.add(uid);
    if (missing.length === 0) return;
    const count = (by: number): void => {
      if (following) useReading.setState(({ catchingUp }) => ({ catchingUp: catchingUp + by }));
    };
    count(1);
    attempt(
      'The study has changed, and could not be loaded again',
      loadStudy(studyUid).finally(() => count(-1)),
    );
  };
  const stops = [observer.subscribe(catchUp), useReading.subscribe(catchUp)];
  return () => {
    following = false;
    stops.forEach((stop) => stop());
  };
}

/** Keeps the store in step with OHIF while a study is open. Returns the function that stops. */
function follow(studyUid: string): () => void {
  const { displaySetService, viewportGridService } = services();
  useReading.setState(
    { ...useReading.getInitialState(), studyUid, revealed: !usePreferences.getState().hideUntilAsked },
    true,
  );

  const followActive = (): void => {
    useReading.setState({ activeViewportId: viewportGridService.getState().activeViewportId ?? undefined });
  };
  const subscriptions = [
    displaySetService.subscribe(displaySetService.EVENTS.DISPLAY_SETS_CHANGED, () => {
      useReading.setState(contentsOf(displaySetService.getActiveDisplaySets()));
    }),
    viewportGridService.subscribe(viewportGridService.EVENTS.ACTIVE_VIEWPORT_ID_CHANGED, followActive),
    viewportGridService.subscribe(viewportGridService.EVENTS.GRID_STATE_CHANGED, followActive),
  ];
  const stops = [
    followLoads(),
    overlayViewports(),
    repairAccessibility(),
    reportImageFailures(),
    usePreferences.subscribe(({ hideUntilAsked }, before) => {
      if (hideUntilAsked !== before.hideUntilAsked) useReading.setState({ revealed: !hideUntilAsked });
    }),
    ...(hasOrchestrator() ? [followResults(studyUid)] : []),
  ];

  return () => {
    subscriptions.forEach((subscription) => subscription.unsubscribe());
    stops.forEach((stop) => stop());
    useReading.setState(useReading.getInitialState(), true);
  };
}

let stopVisit: (() => void) | undefined;

export function endVisit(): void {
  stopVisit?.();
  stopVisit = undefined;
}

/**
 * OHIF shows whatever metadata arrives, even that of a patient whom the reader has just left. So it may go on only when
 * nothing is still loading, and never if the reader has moved on meanwhile.
 */
export async function beginVisit(studyUids: [string, ...string[]], filters: object): Promise<void> {
  endVisit();
  const thisVisit = (stopVisit = follow(studyUids[0]));
  // OHIF asks again, and the panel shows a failure as a study with no image.
  for (const studyUid of studyUids) loadStudy(studyUid, filters).catch(() => undefined);
  await loadsSettled();
  if (stopVisit !== thisVisit) await new Promise(() => undefined);
}
