import type { Settings } from '@hilum/runtime';
import { fhirSender } from './fhir.ts';
import { hl7Sender } from './hl7/mllp.ts';
import type { Sender } from './sender.ts';
import { webhookSender } from './webhook.ts';

export { Rejected, type Sender } from './sender.ts';

/** One for each receiver that the settings name. */
export function sendersOf(settings: Settings): Sender[] {
  return [
    ...(settings.hl7Url ? [hl7Sender(settings)] : []),
    ...(settings.fhirUrl ? [fhirSender(settings)] : []),
    ...(settings.webhookUrl ? [webhookSender(settings)] : []),
  ];
}
