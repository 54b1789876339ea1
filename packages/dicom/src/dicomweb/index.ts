export * from './client.ts';
export type { DicomWebAuth } from './credentials.ts';
export { instanceRefOf, jsonText, jsonValues, UID_TAGS, type DicomJson, type InstanceRef } from './dicom-json.ts';
export { DicomWebError } from './error.ts';
export * from './multipart.ts';
export { STORE_TAGS } from './store-reply.ts';
export { parseStudyUrl } from './urls.ts';
