import { cornerstone, services } from '../ohif/host.ts';
import { useReading } from './store.ts';

export const IMAGE_FAILURE = {
  title: 'An image could not be shown',
  message: 'The archive did not send it, or it cannot be decoded. Reload the page to try again.',
};

/** OHIF leaves the viewport black and says nothing. Returns the function that stops. */
export function reportImageFailures(): () => void {
  const { eventTarget, Enums } = cornerstone();
  const onError = (event: Event): void => {
    const { imageId } = (event as CustomEvent<{ imageId: string }>).detail;
    const { images, imageFailed } = useReading.getState();
    // An image that was still loading when the last study closed fails too.
    if (imageFailed || !images.some(({ instance }) => instance.imageId === imageId)) return;
    useReading.setState({ imageFailed: true });
    services().uiNotificationService.show({ ...IMAGE_FAILURE, type: 'error' });
  };
  eventTarget.addEventListener(Enums.Events.IMAGE_LOAD_ERROR, onError);
  return () => {
    eventTarget.removeEventListener(Enums.Events.IMAGE_LOAD_ERROR, onError);
  };
}
