import { DicomWebClient, LIMITS, type DicomWebAuth, type DicomWebOptions } from '@hilum/dicom';
import { required } from './settings/load-settings.ts';
import type { Settings } from './settings/schema.ts';

/** Room for the multipart wrapping of a file at the limit. */
const ENVELOPE_BYTES = 2 ** 16;

export function authOf(settings: Settings, server: 'archive' | 'fhir'): DicomWebAuth | undefined {
  const { [`${server}Token` as const]: token, [`${server}TokenUrl` as const]: tokenUrl } = settings;
  if (token) return { type: 'bearer', token };
  if (tokenUrl) {
    const [clientId, clientSecret] = [
      required(settings, `${server}ClientId`),
      required(settings, `${server}ClientSecret`),
    ];
    return { type: 'oauth2', tokenUrl, clientId, clientSecret, scope: settings[`${server}Scope`] };
  }
  const { [`${server}Username` as const]: username, [`${server}Password` as const]: password = '' } = settings;
  return username ? { type: 'basic', username, password } : undefined;
}

/** It retries once, for a connection that has gone stale. Longer faults are the ledger's to retry. */
export function archiveOptions(settings: Settings, options: Partial<DicomWebOptions> = {}): DicomWebOptions {
  return {
    baseUrl: options.baseUrl ?? required(settings, 'archiveUrl'),
    auth: authOf(settings, 'archive'),
    ca: settings.ca,
    stallMs: settings.archiveTimeout,
    timeoutMs: 4 * settings.archiveTimeout,
    maxBytes: LIMITS.bytes + ENVELOPE_BYTES,
    retries: 1,
    ...options,
  };
}

export function archiveClient(settings: Settings, options?: Partial<DicomWebOptions>): DicomWebClient {
  return new DicomWebClient(archiveOptions(settings, options));
}
