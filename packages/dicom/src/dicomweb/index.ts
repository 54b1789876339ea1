export * from './client.ts';
export { credentialsFor, type Credentials, type DicomWebAuth } from './credentials.ts';
export { instanceRefOf, jsonText, jsonValues, UID_TAGS, type DicomJson, type InstanceRef } from './dicom-json.ts';
export { DicomWebError, statusError } from './error.ts';
export * from './multipart.ts';
export { STORE_TAGS } from './store-reply.ts';
export { parseBaseUrl, parseStudyUrl } from './urls.ts';
export { Connection, jsonOf, type Reply } from './connection.ts';
