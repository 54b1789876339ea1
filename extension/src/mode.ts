import { EXTENSION_ID, hasOrchestrator, paths } from './ohif/host.ts';
import { releaseStudy } from './ohif/release.ts';
import type { AppConfig, Instance, Mode } from './ohif/types.ts';
import { withOurHotkeys } from './reading/commands.ts';
import { RADIOGRAPHS, useReading } from './reading/store.ts';
import { HANDLER_ID, isPortrait, PROTOCOL_ID } from './reading/studies.ts';
import { beginVisit, endVisit } from './reading/visit.ts';
import { rememberAsked } from './worklist/unavailable-page.tsx';

const MODE_ID = '@hilum/mode';

/** OHIF's tools, less those for volumes, cine and ultrasound. */
const TOOLBAR = {
  primary: ['MeasurementTools', 'Zoom', 'Pan', 'WindowLevel', 'Magnify', 'invert', 'Layout', 'MoreTools'],
  MoreTools: [
    'Reset',
    'rotate-right',
    'flipHorizontal',
    'WindowLevelRegion',
    'Angle',
    'CobbAngle',
    'Probe',
    'CalibrationLine',
    'Capture',
    'TagBrowser',
  ],
  'viewportActionMenu.topLeft': [],
};

const LAYOUT = {
  leftPanelClosed: isPortrait(),
  leftPanelInitialExpandedWidth: 200,
  rightPanels: [`${EXTENSION_ID}.panelModule.findings`],
  rightPanelClosed: false,
  rightPanelInitialExpandedWidth: 340,
  rightPanelMinimumExpandedWidth: 300,
};

const CUSTOMISATIONS = {
  'ohif.hotkeyBindings': { $apply: withOurHotkeys },
  // A second image laid over the first would sit under the wrong heat map.
  'studyBrowser.thumbnailMenuItems': {
    $apply: (items: { id: string }[]) => items.filter(({ id }) => id !== 'addAsLayer'),
  },
  'viewportOverlay.topRight': {
    $push: [
      {
        id: 'hilumOtherStudy',
        inheritsFrom: 'ohif.overlayItem',
        title: 'This is not the study being read',
        color: '#ffb347',
        background: 'black',
        condition: ({ referenceInstance }: { referenceInstance?: Instance }) =>
          referenceInstance && referenceInstance.StudyInstanceUID !== useReading.getState().studyUid,
        contentF: () => 'COMPARISON',
      },
    ],
  },
};

/** OHIF's basic viewer, with our panel, overlays and keys. */
function triageMode(basic: Mode): object {
  const [route] = basic.routes;
  return {
    ...basic,
    id: MODE_ID,
    routeName: paths.viewer.slice(1),
    displayName: 'Chest triage',
    hide: false,
    modeModalities: RADIOGRAPHS,
    hangingProtocol: PROTOCOL_ID,
    sopClassHandlers: [HANDLER_ID, ...basic.sopClassHandlers],
    toolbarSections: [...basic.toolbarSections, TOOLBAR],
    modeCustomizations: CUSTOMISATIONS,
    routes: [
      {
        ...route,
        layoutInstance: { ...route.layoutInstance, props: { ...route.layoutInstance.props, ...LAYOUT } },
        init: ({ studyInstanceUIDs, filters }: { studyInstanceUIDs: [string, ...string[]]; filters: object }) =>
          beginVisit(studyInstanceUIDs, filters),
      },
    ],
    onModeInit({ appConfig, query }: { appConfig: AppConfig; query: URLSearchParams }): void {
      rememberAsked(query.get('StudyInstanceUIDs') ?? '');
      // OHIF has made its routes by now, so this only gives its header the arrow that leads back to our list.
      if (hasOrchestrator()) appConfig.showStudyList = true;
    },
    onSetupRouteComplete(): void {
      useReading.setState({ loaded: true });
    },
    onModeExit(context: unknown): void {
      endVisit();
      releaseStudy();
      basic.onModeExit.call(this, context);
    },
  };
}

export default {
  id: MODE_ID,
  async modeFactory({
    loadModules,
  }: {
    loadModules: (ids: string[]) => Promise<[{ modeInstance: Mode }]>;
  }): Promise<object> {
    const [basic] = await loadModules(['@ohif/mode-basic']);
    return triageMode(basic.modeInstance);
  },
};
