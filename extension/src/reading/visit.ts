import type { Study } from '@hilum/core';
import { QueryObserver } from '@tanstack/react-query';
import { repairAccessibility } from '../ohif/accessibility.ts';
import { attempt, hasOrchestrator, services } from '../ohif/host.ts';
import { queryClient, sessionQuery, studyQuery } from '../orchestrator/queries.ts';
import { followUpdates } from '../orchestrator/updates.ts';
import { overlayViewports } from '../overlay/viewports.ts';
import { reportImageFailures } from './image-failures.ts';
import { usePreferences } from './preferences.ts';
import { contentsOf } from './reports.ts';
import { useReading } from './store.ts';
import { forgetStudy, loadStudy } from './studies.ts';

/** Fetches any report or image that reaches the archive while the study is open. */
function followResults(studyUid: string): () => void {
  followUpdates();
  void queryClient.prefetchQuery(sessionQuery);
  const sought = new Set<string>();
  const observer = new QueryObserver(queryClient, studyQuery(studyUid));
  const catchUp = (study: Study | null | undefined = observer.getCurrentResult().data): void => {
    const { images } = useReading.getState();
    if (!study || images.length === 0) return;
    const loaded = new Set(images.flatMap(({ reports }) => reports.map(({ sopInstanceUid }) => sopInstanceUid)));
    const missing = study.images.flatMap(({ reportUid }) =>
      reportUid && !loaded.has(reportUid) && !sought.has(reportUid) ? reportUid : [],
    );
    for (const reportUid of missing) sought.add(reportUid);
    if (missing.length > 0) attempt('The new result could not be loaded', loadStudy(studyUid));
  };
  const stops = [
    observer.subscribe(({ data }) => catchUp(data)),
    useReading.subscribe(({ drawn }, before) => {
      if (drawn !== before.drawn) catchUp();
    }),
  ];
  return () => stops.forEach((stop) => stop());
}

/** Keeps the store in step with OHIF while a study is open. Returns the function that ends the visit. */
export function beginVisit(studyUid: string): () => void {
  const { displaySetService, viewportGridService } = services();
  forgetStudy(studyUid);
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
    overlayViewports(),
    repairAccessibility(),
    reportImageFailures(),
    ...(hasOrchestrator() ? [followResults(studyUid)] : []),
  ];

  return () => {
    subscriptions.forEach((subscription) => subscription.unsubscribe());
    stops.forEach((stop) => stop());
    useReading.setState(useReading.getInitialState(), true);
  };
}
