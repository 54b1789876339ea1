import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { release } from '../buffers.ts';
import { Connection, jsonOf, type Call, type ConnectionOptions, type Reply } from './connection.ts';
import { credentialsFor, type Credentials, type DicomWebAuth } from './credentials.ts';
import { datasetsIn, jsonText, UID_TAGS, type DicomJson, type InstanceRef } from './dicom-json.ts';
import { DicomWebError, statusError } from './error.ts';
import { mediaTypeOf, multipartContents, MultipartWriter } from './multipart.ts';
import { isDuplicate, mayPass, storeOutcome } from './store-reply.ts';
import { parseBaseUrl, pathOf } from './urls.ts';

export interface DicomWebOptions extends ConnectionOptions {
  /** What comes before `/studies`. */
  baseUrl: string;
  auth?: DicomWebAuth;
  /** Further attempts after a transient failure. Three by default. */
  retries?: number;
  /** The first wait between attempts, which doubles. 250 ms by default. */
  retryDelayMs?: number;
}

/** QIDO-RS parameters, by keyword or tag. A list repeats the parameter. */
export type Query = Record<string, string | readonly string[]>;

const SERVER = 'The archive';
const DICOM = 'application/dicom';
const DICOM_JSON = 'application/dicom+json';
/** The most that every known archive accepts. */
const PAGE_SIZE = 100;
/** A longer Retry-After is left to the caller, who finds it on the error. */
const MAX_WAIT_MS = 30_000;

function successful(reply: Reply): Reply {
  if (reply.status >= 300) throw statusError(SERVER, reply.status, reply.header('retry-after'));
  return reply;
}

async function fileIn(reply: Reply): Promise<Uint8Array> {
  const type = mediaTypeOf(reply.header('content-type'));
  if (type?.essence === DICOM) return new Uint8Array(Buffer.concat(reply.chunks));
  const boundary = type?.params.get('boundary');
  if (!boundary) throw new DicomWebError(`${SERVER} did not send a DICOM file. Check the DICOMweb base URL.`);
  const files: Uint8Array[] = [];
  try {
    for await (const file of multipartContents(reply.chunks, boundary, Infinity)) files.push(file);
  } catch (cause) {
    throw new DicomWebError(`${SERVER} sent a reply that is cut short or malformed.`, { transient: true, cause });
  }
  if (files.length === 1) return files[0]!;
  throw new DicomWebError(`${SERVER} sent ${files.length} files for one instance.`, { transient: files.length === 0 });
}

/** QIDO-RS, WADO-RS and STOW-RS (PS3.18 10). Every failure is a `DicomWebError`. */
export class DicomWebClient {
  /** Without credentials or a final slash. */
  readonly baseUrl: string;
  readonly #connection: Connection;
  readonly #credentials: Credentials;
  readonly #retries: number;
  readonly #retryDelayMs: number;
  readonly #closed = new AbortController();

  constructor(options: DicomWebOptions) {
    const { baseUrl, auth } = parseBaseUrl(options.baseUrl);
    this.baseUrl = baseUrl;
    this.#connection = new Connection(options);
    this.#credentials = credentialsFor(options.auth ?? auth, this.#connection);
    this.#retries = options.retries ?? 3;
    this.#retryDelayMs = options.retryDelayMs ?? 250;
    setMaxListeners(0, this.#closed.signal);
  }

  /** Every match, fetched page by page as it is read. */
  searchStudies(query: Query = {}): AsyncGenerator<DicomJson> {
    return this.#search('studies', UID_TAGS.study, query);
  }

  /** By QIDO-RS, which is quick but gives few attributes. Empty for an unknown study. */
  async studyInstances(studyUid: string, query: Query = {}): Promise<DicomJson[]> {
    const instances: DicomJson[] = [];
    // The UID is in the path, so an archive need not repeat it.
    const study = { [UID_TAGS.study]: { vr: 'UI', Value: [studyUid] } };
    try {
      for await (const instance of this.#search(pathOf('studies', studyUid, 'instances'), UID_TAGS.instance, query)) {
        instances.push({ ...instance, ...study });
      }
    } catch (error) {
      // A 404 here may equally mean a wrong base URL, in which case this search fails too.
      if (!(error instanceof DicomWebError && error.notFound) || instances.length > 0) throw error;
      if (await this.#exists('studies', UID_TAGS.study, studyUid)) throw error;
    }
    return instances;
  }

  /** Every attribute but the pixels, of every instance. An unknown study is a `notFound` error. */
  async studyMetadata(studyUid: string): Promise<DicomJson[]> {
    return this.#datasets(pathOf('studies', studyUid, 'metadata'));
  }

  hasInstance(sopInstanceUid: string): Promise<boolean> {
    return this.#exists('instances', UID_TAGS.instance, sopInstanceUid);
  }

  /** The file as the archive holds it. The result owns its memory, so it can be transferred to another thread. */
  async retrieve({ studyUid, seriesUid, sopInstanceUid }: InstanceRef): Promise<Uint8Array> {
    const url = this.#url(pathOf('studies', studyUid, 'series', seriesUid, 'instances', sopInstanceUid));
    const accept = `multipart/related; type="${DICOM}"`;
    return this.#retrying(async () => {
      let reply = await this.#send({ url, headers: { accept: `${accept}; transfer-syntax=*` } });
      if (reply.status === 406) reply = await this.#send({ url, headers: { accept } });
      const file = await fileIn(successful(reply));
      release(reply.chunks);
      return file;
    });
  }

  /** Resolves once the archive has said that it holds this UID. Storing the same instance again is harmless. */
  async store({ bytes, sopInstanceUid }: { bytes: Uint8Array; sopInstanceUid: string }): Promise<void> {
    const writer = new MultipartWriter();
    const call = {
      url: this.#url('studies'),
      headers: { accept: DICOM_JSON, 'content-type': writer.contentType(DICOM) },
      // In one piece, with a length: some archives drop a chunked upload and still answer 200.
      body: Buffer.concat([...writer.part(DICOM, bytes), writer.end()]),
    };
    await this.#retrying(async () => {
      const reply = await this.#send(call);
      const { status } = reply;
      const { stored, failureReason } = await storeOutcome(reply, sopInstanceUid);
      if (stored) return;
      if ((status === 409 || isDuplicate(failureReason)) && (await this.hasInstance(sopInstanceUid))) return;
      if (failureReason !== undefined && status < 500) {
        const message = `${SERVER} refused the instance, with failure reason 0x${failureReason.toString(16)}.`;
        throw new DicomWebError(message, { status, transient: mayPass(failureReason) });
      }
      successful(reply);
      throw new DicomWebError(`${SERVER} did not list the instance as stored.`, { status, transient: true });
    });
  }

  /** For an archive's own API, such as Orthanc's change feed. The URL may be relative to the base, and shares its origin. */
  async getJson(target: string | URL): Promise<unknown> {
    const url = this.#url(target);
    if (url.origin !== new URL(this.baseUrl).origin) throw new DicomWebError('That URL is not at the archive.');
    const json = jsonOf(await this.#get(url, 'application/json'));
    if (json === undefined) throw new DicomWebError(`${SERVER} did not answer in JSON.`);
    return json;
  }

  /** One GET of a path below the base, for a proxy. The reply may have any status. */
  forward(pathAndQuery: string, accept: string): Promise<Reply> {
    return this.#send({ url: new URL(`${this.baseUrl}/${pathAndQuery}`), headers: { accept } });
  }

  /** Calls under way fail as transient. */
  async close(): Promise<void> {
    this.#closed.abort();
    await this.#connection.close();
  }

  #url(target: string | URL): URL {
    return new URL(target, `${this.baseUrl}/`);
  }

  #get(url: URL, accept: string): Promise<Reply> {
    return this.#retrying(async () => successful(await this.#send({ url, headers: { accept } })));
  }

  async #datasets(path: string, query: Query = {}): Promise<DicomJson[]> {
    const url = this.#url(path);
    // Not URLSearchParams: "+" for a space is a rule of HTML forms, which an archive need not know.
    url.search = Object.entries(query)
      .flatMap(([key, values]) => [values].flat().map((value) => [key, value].map(encodeURIComponent).join('=')))
      .join('&');
    const reply = await this.#get(url, DICOM_JSON);
    return reply.status === 204 ? [] : datasetsIn(jsonOf(reply));
  }

  async #exists(path: string, tag: string, uid: string): Promise<boolean> {
    return (await this.#datasets(path, { [tag]: uid })).some((found) => jsonText(found, tag) === uid);
  }

  /** Until a page is empty: archives cap a page without saying so. */
  async *#search(path: string, uidTag: string, query: Query): AsyncGenerator<DicomJson> {
    const seen = new Set<string>();
    let previous = '';
    for (let offset = 0; ;) {
      const page = await this.#datasets(path, { ...query, limit: String(PAGE_SIZE), offset: String(offset) });
      if (page.length === 0) return;
      const uids = page.map((found) => jsonText(found, uidTag) ?? '');
      if (uids.join() === previous) {
        if (page.length !== PAGE_SIZE) return;
        throw new DicomWebError(`${SERVER} ignores the offset, so only its first ${PAGE_SIZE} matches can be listed.`);
      }
      for (const [index, uid] of uids.entries()) {
        if (uid && !seen.has(uid)) yield page[index]!;
        seen.add(uid);
      }
      previous = uids.join();
      offset += page.length;
    }
  }

  async #send(call: Omit<Call, 'server'>, mayRenew = true): Promise<Reply> {
    if (this.#closed.signal.aborted) throw new DicomWebError('The client is closed.', { transient: true });
    const authorization = await this.#credentials.header();
    const reply = await this.#connection.send({ ...call, server: SERVER, authorization });
    return reply.status === 401 && mayRenew && this.#credentials.renew(authorization) ? this.#send(call, false) : reply;
  }

  async #retrying<T>(attempt: () => Promise<T>): Promise<T> {
    for (let failures = 0; ; failures++) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof DicomWebError && error.transient) || failures >= this.#retries) throw error;
        const backOff = Math.min(MAX_WAIT_MS, this.#retryDelayMs * 2 ** failures) * (0.5 + Math.random() / 2);
        const wait = Math.max(backOff, error.retryAfterMs ?? 0);
        if (wait > MAX_WAIT_MS) throw error;
        await sleep(wait, undefined, { signal: this.#closed.signal }).catch(() => {
          throw error;
        });
      }
    }
  }
}
