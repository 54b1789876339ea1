import { messageOf } from '@hilum/core';
import type { Cornerstone, DataSource, Host, Services } from './types.ts';

export const EXTENSION_ID = '@hilum/extension';

/** OHIF's own two seconds pass while the reader looks at the image. */
const WARNING_MS = 8000;

/** Set once, when OHIF registers the extension. */
export let host: Host;
export let paths: Record<'list' | 'monitoring' | 'viewer', string>;

export function connectHost(ohif: Host): void {
  host = ohif;
  paths = { list: ohif.appConfig.showStudyList ? '/triage' : '/', monitoring: '/monitoring', viewer: '/read' };
}

export function services(): Services {
  return host.servicesManager.services;
}

export function dataSource(): DataSource {
  return host.extensionManager.getActiveDataSource()[0];
}

export function cornerstone(): Cornerstone {
  const common = host.extensionManager.getModuleEntry('@ohif/extension-cornerstone.utilityModule.common');
  return common.exports.getCornerstoneLibraries().cornerstone;
}

export function hasOrchestrator(): boolean {
  return Boolean(host.appConfig.hilum?.orchestrator);
}

export function studyPath(studyUid: string): string {
  return `${paths.viewer}?StudyInstanceUIDs=${encodeURIComponent(studyUid)}`;
}

export function navigate(to: string): void {
  host.commandsManager.run('navigateHistory', { to });
}

/** At the top, since OHIF's usual corner covers the button that marks a study as read. */
export function warn(title: string, message: string): void {
  services().uiNotificationService.show({
    title,
    message,
    type: 'error',
    position: 'top-center',
    duration: WARNING_MS,
  });
}

/** Starts something that the reader asked for, and tells them if it fails. */
export function attempt(failure: string, action: Promise<unknown>): void {
  action.catch((error: unknown) => warn(failure, messageOf(error)));
}
