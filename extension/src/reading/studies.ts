import { dataSource, EXTENSION_ID, services } from '../ohif/host.ts';
import { dropUnusableSpacing } from '../ohif/pixel-spacing.ts';
import type { Instance } from '../ohif/types.ts';
import { analysedImages, isResult, type StudyImage } from './reports.ts';
import { useReading } from './store.ts';

export const HANDLER_ID = `${EXTENSION_ID}.sopClassHandlerModule.results`;
export const PROTOCOL_ID = 'hilum';

const IMAGE_CLASSES = ['1', '1.1', '1.1.1', '7'];
const REPORT_CLASSES = ['88.33', '88.34'];

/**
 * Sees each series before OHIF's handlers do. It keeps Hilum's reports and captures out of the thumbnails and the
 * viewports, where they would show the AI to a reader who has hidden it, and lets everything else pass.
 */
export const resultHandler = {
  name: 'results',
  sopClassUids: [...IMAGE_CLASSES, ...REPORT_CLASSES].map((suffix) => `1.2.840.10008.5.1.4.1.1.${suffix}`),
  getDisplaySetsFromSeries(instances: Instance[]): object[] {
    instances.forEach(dropUnusableSpacing);
    return instances.filter(isResult).map((instance) => ({
      displaySetInstanceUID: instance.SOPInstanceUID,
      StudyInstanceUID: instance.StudyInstanceUID,
      SeriesInstanceUID: instance.SeriesInstanceUID,
      SOPClassHandlerId: HANDLER_ID,
      Modality: 'SR',
      instance,
      instances: [instance],
      excludeFromThumbnailBrowser: true,
      // Page Up and Page Down pass over these.
      madeInClient: true,
    }));
  },
};

const VIEWPORT_OPTIONS = { viewportType: 'stack', toolGroupId: 'default', allowUnmatchedView: true };

/** One viewport, with the study's most urgent analysed image. */
export const hangingProtocol = {
  id: PROTOCOL_ID,
  name: 'Chest triage',
  protocolMatchingRules: [],
  toolGroupIds: ['default'],
  numberOfPriorsReferenced: 0,
  defaultViewport: { viewportOptions: VIEWPORT_OPTIONS, displaySets: [{ id: 'image', matchedDisplaySetsIndex: -1 }] },
  displaySetSelectors: {
    image: {
      allowUnmatchedView: true,
      seriesMatchingRules: [
        { attribute: 'numImageFrames', constraint: { greaterThan: { value: 0 } }, required: true },
        { attribute: 'hilumLeading', constraint: { equals: true }, weight: 10 },
        { attribute: 'isDisplaySetFromUrl', constraint: { equals: true }, weight: 20 },
      ],
    },
  },
  stages: [
    {
      name: 'One image',
      viewportStructure: { layoutType: 'grid', properties: { rows: 1, columns: 1 } },
      viewports: [
        {
          viewportOptions: {
            ...VIEWPORT_OPTIONS,
            viewportId: 'default',
            initialImageOptions: { custom: 'hilumIndex' },
          },
          displaySets: [{ id: 'image' }],
        },
      ],
    },
  ],
};

export function addHangingAttributes(): void {
  const leading = (): StudyImage | undefined => {
    const { images, studyUid = '' } = useReading.getState();
    return analysedImages(images, studyUid)[0];
  };
  const { hangingProtocolService } = services();
  hangingProtocolService.addCustomAttribute(
    'hilumLeading',
    'Holds the most urgent analysed image',
    (displaySet) => displaySet.displaySetInstanceUID === leading()?.displaySetUid,
  );
  hangingProtocolService.addCustomAttribute('hilumIndex', 'Where that image is in its stack', () => {
    const image = leading();
    return image && { index: indexInStack(image.displaySetUid, image.instance) };
  });
}

function indexInStack(displaySetUid: string, instance: Instance): number {
  const stack = services()
    .displaySetService.getActiveDisplaySets()
    .find(({ displaySetInstanceUID }) => displaySetInstanceUID === displaySetUid);
  return Math.max(0, stack?.instances?.indexOf(instance) ?? 0);
}

const loading = new Set<Promise<unknown>>();

/** Notes every load of metadata, since OHIF's list of a patient's studies starts its own. Returns the function that stops. */
export function followLoads(): () => void {
  const { series } = dataSource().retrieve;
  const { metadata } = series;
  series.metadata = (query) => {
    const load = metadata(query);
    loading.add(load);
    return load.finally(() => loading.delete(load));
  };
  return () => {
    series.metadata = metadata;
  };
}

/** OHIF keeps a study's metadata until the page closes, and so would miss a report that arrives later. */
export async function loadStudy(studyUid: string, filters?: object): Promise<void> {
  const source = dataSource();
  source.deleteStudyMetadataPromise?.(`${String(source.getConfig().name)}:${studyUid}`);
  await source.retrieve.series.metadata({ StudyInstanceUID: studyUid, filters });
}

export async function loadsSettled(): Promise<void> {
  await Promise.allSettled(loading);
}

export function loadedInstanceUids(): Set<string> {
  const displaySets = services().displaySetService.getActiveDisplaySets();
  return new Set(displaySets.flatMap(({ instances = [] }) => instances.map(({ SOPInstanceUID }) => SOPInstanceUID)));
}

export const isPortrait = (): boolean => innerHeight > innerWidth;

/** Lays the images side by side, or on a portrait screen one above the other. The first is active. */
export async function hang(images: StudyImage[]): Promise<void> {
  const viewportIds = images.map((_, position) => (position === 0 ? 'default' : `hilum-${position}`));
  await services().viewportGridService.setLayout({
    numRows: isPortrait() ? images.length : 1,
    numCols: isPortrait() ? 1 : images.length,
    activeViewportId: 'default',
    findOrCreateViewport: (position) => {
      const { displaySetUid, instance } = images[position]!;
      const initialImageOptions = { index: indexInStack(displaySetUid, instance) };
      return {
        displaySetInstanceUIDs: [displaySetUid],
        displaySetOptions: [{}],
        viewportOptions: { ...VIEWPORT_OPTIONS, viewportId: viewportIds[position], initialImageOptions },
      };
    },
  });
}
