import { cornerstone, services } from '../ohif/host.ts';
import type { Viewport } from '../ohif/types.ts';
import { usePreferences } from '../reading/preferences.ts';
import { overlaidFinding, reportIn, useReading } from '../reading/store.ts';
import { captionOf, paint } from './paint.ts';

type ElementEvent = CustomEvent<{ element: HTMLElement; viewportId: string }>;

/** Takes the unit square to where the image lies in the viewport. A pixel's corner is half an index from its centre. */
function placementOf(viewport: Viewport): DOMMatrix | undefined {
  const data = viewport.getImageData();
  if (!data) return undefined;
  const [columns, rows] = data.dimensions;
  const corner = (column: number, row: number): [number, number] =>
    viewport.worldToCanvas(data.imageData.indexToWorld([column - 0.5, row - 0.5, 0]));
  const [[x, y], across, down] = [corner(0, 0), corner(columns, 0), corner(0, rows)];
  return new DOMMatrix([across[0] - x, across[1] - y, down[0] - x, down[1] - y, x, y]);
}

function recordDrawn(viewportId: string, sopInstanceUid: string | undefined): void {
  const { drawn, seen, failed } = useReading.getState();
  const { [viewportId]: before, ...others } = drawn;
  if (before === sopInstanceUid) return;
  useReading.setState({ drawn: sopInstanceUid ? { ...others, [viewportId]: sopInstanceUid } : others });
  if (sopInstanceUid && !seen.includes(sopInstanceUid))
    useReading.setState({
      seen: [...seen, sopInstanceUid],
      lastShownAt: performance.now(),
      failed: failed.filter((uid) => uid !== sopInstanceUid),
    });
}

/** Lays a canvas over one viewport, and returns the function that takes it away. */
function overlay(element: HTMLElement, viewportId: string): () => void {
  const { Enums, getEnabledElement, metaData } = cornerstone();
  const canvas = Object.assign(document.createElement('canvas'), { className: 'hilum-overlay', role: 'img' });
  let placement: DOMMatrix | undefined;

  const draw = (): void => {
    const reading = useReading.getState();
    const [report, finding] = [reportIn(reading, viewportId), overlaidFinding(reading, viewportId)];
    canvas.hidden = !placement || !finding;
    if (!placement || !report || !finding) return;
    const view = { width: element.clientWidth, height: element.clientHeight };
    const { image } = report.analysis;
    const [width, height] = [Math.round(view.width * devicePixelRatio), Math.round(view.height * devicePixelRatio)];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    Object.assign(canvas.style, { width: `${view.width}px`, height: `${view.height}px` });
    canvas.ariaLabel = `Heat map: ${captionOf(finding)}`;
    const context = canvas.getContext('2d')!;
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, view.width + 1, view.height + 1);
    const toView = placement.scale(1 / image.width, 1 / image.height);
    paint(context, { finding, toView, view, opacity: usePreferences.getState().opacity });
  };

  // The image on screen counts, not the one that the viewport has been asked for and may still be loading.
  const onRendered = (): void => {
    const viewport = getEnabledElement(element)?.viewport;
    const imageId = viewport?.getCornerstoneImage?.()?.imageId;
    placement = viewport && imageId ? placementOf(viewport) : undefined;
    if (viewport && !canvas.isConnected) viewport.canvas.after(canvas);
    recordDrawn(viewportId, imageId && metaData.get('instance', imageId)?.SOPInstanceUID);
    draw();
  };

  element.addEventListener(Enums.Events.IMAGE_RENDERED, onRendered);
  const stops = [useReading.subscribe(draw), usePreferences.subscribe(draw)];
  return () => {
    element.removeEventListener(Enums.Events.IMAGE_RENDERED, onRendered);
    stops.forEach((stop) => stop());
    canvas.remove();
    recordDrawn(viewportId, undefined);
  };
}

/** Overlays each of the grid's viewports as it appears. Returns the function that stops. */
export function overlayViewports(): () => void {
  const { eventTarget, Enums } = cornerstone();
  const overlays = new Map<string, () => void>();

  const onDisabled = (event: Event): void => {
    const { viewportId } = (event as ElementEvent).detail;
    overlays.get(viewportId)?.();
    overlays.delete(viewportId);
  };
  const onEnabled = (event: Event): void => {
    const { element, viewportId } = (event as ElementEvent).detail;
    // Thumbnails and magnifiers are viewports too.
    if (!services().viewportGridService.getState().viewports.has(viewportId)) return;
    onDisabled(event);
    overlays.set(viewportId, overlay(element, viewportId));
  };

  eventTarget.addEventListener(Enums.Events.ELEMENT_ENABLED, onEnabled);
  eventTarget.addEventListener(Enums.Events.ELEMENT_DISABLED, onDisabled);
  return () => {
    eventTarget.removeEventListener(Enums.Events.ELEMENT_ENABLED, onEnabled);
    eventTarget.removeEventListener(Enums.Events.ELEMENT_DISABLED, onDisabled);
    overlays.forEach((remove) => remove());
  };
}
