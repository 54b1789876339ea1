import { UsageError } from '@hilum/core';
import { unescape } from 'node:querystring';
import type { DicomWebAuth } from './credentials.ts';
import { DicomWebError } from './error.ts';

/** Splits off a user name and password, so that the URL can be shown. */
export function parseBaseUrl(text: string): { baseUrl: string; auth?: DicomWebAuth } {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new UsageError('A DICOMweb URL starts with http:// or https://.');
  const baseUrl = url.origin + url.pathname.replace(/\/$/, '');
  if (!url.username && !url.password) return { baseUrl };
  return { baseUrl, auth: { type: 'basic', username: unescape(url.username), password: unescape(url.password) } };
}

/** The result serves as the options of a `DicomWebClient`. */
export function parseStudyUrl(text: string): { baseUrl: string; studyUid: string; auth?: DicomWebAuth } {
  const { baseUrl: whole, ...credentials } = parseBaseUrl(text);
  const [, baseUrl, studyUid] = /^(\w+:\/\/.+)\/studies\/([^/]+)(?:\/metadata)?$/.exec(whole) ?? [];
  if (!baseUrl || !studyUid) {
    throw new UsageError("A study's DICOMweb URL ends in /studies/ and then its Study Instance UID.");
  }
  return { baseUrl, studyUid: unescape(studyUid), ...credentials };
}

/** Real UIDs break the standard's rules, so any is passed on, but never as more or less than one segment of a path. */
export function pathOf(...segments: string[]): string {
  if (segments.some((segment) => /^\.{0,2}$|\p{Cs}/u.test(segment))) throw new DicomWebError('That is not a UID.');
  return segments.map(encodeURIComponent).join('/');
}
