import type { AnalyzeOptions } from '../analyze/options.ts';

const BEARS_ON_RESULTS = /^HILUM_(PACK|RULES|MIN_AGE|SETTINGS)(_FILE)?$/i;

/**
 * What a site has set for its services, so that a command run beside them gives their result. The settings are slow to
 * load, so that waits until one of them could matter.
 */
export async function siteOptions({ withArchive = false } = {}): Promise<
  Pick<AnalyzeOptions, 'pack' | 'rules' | 'minAge' | 'archive'>
> {
  if (!withArchive && !Object.keys(process.env).some((name) => BEARS_ON_RESULTS.test(name))) return {};
  const { archiveOptions, loadSettings } = await import('@hilum/runtime');
  const settings = loadSettings();
  const { pack, rules, minAge, archiveUrl } = settings;
  return { pack, rules, minAge, archive: withArchive && archiveUrl ? archiveOptions(settings) : undefined };
}
