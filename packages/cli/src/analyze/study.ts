import { refused } from '@hilum/core';
import { DicomWebClient, DicomWebError, instanceRefOf, parseBaseUrl, parseStudyUrl, selectImage } from '@hilum/dicom';
import { selectionTagsOfJson, type DicomJson, type DicomWebOptions, type SelectionRules } from '@hilum/dicom';
import { analyseStoredImage, refusedByArchive } from '@hilum/inference';
import type { Job } from './job.ts';

/** A study in an archive. Its URL is shown without the credentials that it may hold. */
export class Study {
  private readonly client: DicomWebClient;
  private readonly uid: string;
  private readonly url: string;

  constructor(
    url: string,
    private readonly options: SelectionRules & { store: boolean; archive?: DicomWebOptions },
  ) {
    const { studyUid, ...location } = parseStudyUrl(url);
    const { archive } = options;
    const isThatArchive = archive && parseBaseUrl(archive.baseUrl).baseUrl === location.baseUrl;
    this.client = new DicomWebClient(isThatArchive ? { ...archive, auth: location.auth ?? archive.auth } : location);
    this.uid = studyUid;
    this.url = `${location.baseUrl}/studies/${studyUid}`;
  }

  /** One for each instance. A study that cannot be listed is one job, which fails. */
  async jobs(): Promise<Job[]> {
    try {
      const instances = await this.client.studyMetadata(this.uid);
      if (instances.length === 0) throw new DicomWebError('The archive has no instance of this study.');
      return instances.map((instance) => this.jobFor(instance));
    } catch (error) {
      const failure = refusedByArchive(error);
      return [{ file: this.url, relativePath: 'study', run: () => Promise.resolve(failure) }];
    }
  }

  close(): Promise<void> {
    return this.client.close();
  }

  private jobFor(instance: DicomJson): Job {
    const { store } = this.options;
    const image = instanceRefOf(instance);
    const reason = selectImage(selectionTagsOfJson(instance), this.options);
    return {
      file: `${this.url}/series/${image.seriesUid}/instances/${image.sopInstanceUid}`,
      // The archive chose this text, and must not choose where files go.
      relativePath: image.sopInstanceUid.replace(/^\.|[^\w.]/g, '_'),
      run: async (pool, products) => {
        if (reason) return refused(reason);
        const outcome = await analyseStoredImage(this.client, pool, image, { store, ...products }).catch(
          refusedByArchive,
        );
        return store && outcome.status === 'analysed'
          ? { ...outcome, stored: outcome.report?.sopInstanceUid }
          : outcome;
      },
    };
  }
}
