import { cornerstone, warn } from '../ohif/host.ts';
import { useReading } from './store.ts';

export const IMAGE_FAILURE = {
  title: 'An image could not be shown',
  message: 'The archive did not send it, or it cannot be decoded. Reload the page to try again.',
};

function recordFailure(event: Event): void {
  const { imageId } = (event as CustomEvent<{ imageId: string }>).detail;
  const { images, failed } = useReading.getState();
  const uid = images.find(({ instance }) => instance.imageId === imageId)?.instance.SOPInstanceUID;
  // An image that was still loading when the last study closed fails too.
  if (!uid || failed.includes(uid)) return;
  useReading.setState({ failed: [...failed, uid] });
  if (failed.length === 0) warn(IMAGE_FAILURE.title, IMAGE_FAILURE.message);
}

/** OHIF leaves the viewport black, and says no more than that something went wrong. Returns the function that stops. */
export function reportImageFailures(): () => void {
  const { eventTarget, Enums } = cornerstone();
  const events = [Enums.Events.IMAGE_LOAD_ERROR, Enums.Events.IMAGE_LOAD_FAILED];
  for (const event of events) eventTarget.addEventListener(event, recordFailure);
  return () => {
    for (const event of events) eventTarget.removeEventListener(event, recordFailure);
  };
}

/** A failed image leaves several promises unhandled, which OHIF shows as a crash. This must listen before OHIF does. */
export function quietenImageFailures(): void {
  addEventListener('unhandledrejection', (event) => {
    if (useReading.getState().failed.length === 0) return;
    event.stopImmediatePropagation();
    event.preventDefault();
  });
}
