// The parts of OHIF 3.13 and Cornerstone that we call. OHIF's own types are its source, which fails strict checks.

/** As dcmjs naturalises it. */
export interface Instance {
  StudyInstanceUID: string;
  SeriesInstanceUID: string;
  SOPInstanceUID: string;
  imageId?: string;
  Modality?: string;
  Manufacturer?: string;
  StudyDate?: string;
  StudyTime?: string;
  ContentDate?: string;
  ContentTime?: string;
  SeriesDescription?: string;
  ViewPosition?: string;
  PatientID?: string;
  IssuerOfPatientID?: string;
  PatientBirthDate?: string;
  PixelSpacing?: unknown;
  ImagerPixelSpacing?: unknown;
}

export interface DisplaySet {
  displaySetInstanceUID: string;
  StudyInstanceUID: string;
  instances?: Instance[];
  numImageFrames?: number;
}

interface Publisher<Event extends string> {
  EVENTS: Record<Event, string>;
  subscribe(event: string, listener: () => void): { unsubscribe(): void };
}

export interface FoundStudy {
  studyInstanceUid: string;
  date?: string;
  time?: string;
  mrn: string;
  modalities: string;
}

export interface DataSource {
  getConfig(): { name?: string };
  deleteStudyMetadataPromise?(key: string): void;
  query: { studies: { search(query: { patientId: string; disableWildcard: true }): Promise<FoundStudy[]> } };
  retrieve: { series: { metadata: (query: { StudyInstanceUID: string; filters?: object }) => Promise<unknown> } };
}

export interface GridViewport {
  displaySetInstanceUIDs: string[];
  displaySetOptions?: object[];
  viewportOptions: object;
}

export interface Services {
  displaySetService: Publisher<'DISPLAY_SETS_CHANGED'> & { getActiveDisplaySets(): DisplaySet[] };
  viewportGridService: Publisher<'ACTIVE_VIEWPORT_ID_CHANGED' | 'GRID_STATE_CHANGED'> & {
    getState(): { activeViewportId: string | null; viewports: Map<string, GridViewport> };
    setActiveViewportId(viewportId: string): void;
    setLayout(layout: {
      numRows: number;
      numCols: number;
      activeViewportId: string;
      findOrCreateViewport(position: number): GridViewport | undefined;
    }): Promise<void>;
  };
  hangingProtocolService: {
    addCustomAttribute(id: string, name: string, valueOf: (displaySet: DisplaySet) => unknown): void;
  };
  userAuthenticationService: { getAuthorizationHeader(): { Authorization?: string } | undefined };
  uiNotificationService: {
    show(notice: { title: string; message: string; type: 'error'; position: 'top-center'; duration: number }): void;
  };
}

export interface AppConfig {
  routerBasename: string;
  showStudyList?: boolean;
  httpErrorHandler?: () => void;
  hilum?: {
    /** Its origin, or `/` for this one. */
    orchestrator?: string;
  };
}

export interface Hotkey {
  commandName: string;
  label: string;
  keys: string[] | string;
}

export interface Host {
  appConfig: AppConfig;
  servicesManager: { services: Services };
  commandsManager: { run(command: string, options?: object): unknown };
  hotkeysManager: { hotkeyDefinitions: Record<string, Hotkey> };
  extensionManager: {
    getActiveDataSource(): [DataSource];
    getModuleEntry(id: string): { exports: { getCornerstoneLibraries(): { cornerstone: Cornerstone } } };
  };
}

type Vector = [number, number, number];

export interface Viewport {
  id: string;
  element: HTMLElement;
  canvas: HTMLCanvasElement;
  /** Only stack viewports have it. */
  getCornerstoneImage?(): { imageId: string } | undefined;
  getImageData(): { dimensions: Vector; imageData: { indexToWorld(index: Vector): Vector } } | undefined;
  worldToCanvas(world: Vector): [number, number];
}

export interface Cornerstone {
  eventTarget: EventTarget & { listeners: Record<string, unknown> };
  Enums: {
    Events: Record<
      | 'ELEMENT_ENABLED'
      | 'ELEMENT_DISABLED'
      | 'IMAGE_RENDERED'
      | 'IMAGE_LOAD_ERROR'
      | 'IMAGE_LOAD_FAILED'
      | 'IMAGE_CACHE_IMAGE_REMOVED',
      string
    >;
  };
  getRenderingEngine: (id: string) => { destroy(): void; disableElement: () => void } | undefined;
  getEnabledElement: (element: HTMLElement) => { viewport: Viewport } | undefined;
  metaData: { get(type: 'instance', imageId: string): Instance | undefined };
}

export interface ModeRoute {
  layoutInstance: { props: object };
}

export interface Mode {
  routes: [ModeRoute];
  sopClassHandlers: string[];
  toolbarSections: object[];
  onModeEnter(context: unknown): void;
  onModeExit(context: unknown): void;
}
