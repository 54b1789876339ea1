import { lazy, Suspense } from 'react';
import { connectHost, EXTENSION_ID, hasOrchestrator, host, paths } from './ohif/host.ts';
import { mounted } from './ohif/mount.tsx';
import type { Host } from './ohif/types.ts';
import { checkSignIn } from './orchestrator/queries.ts';
import { FindingsPanel } from './panel/findings-panel.tsx';
import { commandDefinitions } from './reading/commands.ts';
import { quietenImageFailures } from './reading/image-failures.ts';
import { addHangingAttributes, hangingProtocol, PROTOCOL_ID, resultHandler } from './reading/studies.ts';
import { Notice } from './ui/notice.tsx';
import { Page } from './ui/page.tsx';
import { UnavailablePage } from './worklist/unavailable-page.tsx';
import { WorklistPage } from './worklist/worklist-page.tsx';

const MonitoringPage = lazy(() => import('./monitoring/monitoring-page.tsx'));

function loadStyles(): Promise<unknown> {
  return new Promise((resolve) => {
    const href = new URL('styles.css', import.meta.url).href;
    const link = { rel: 'stylesheet', href, onload: resolve, onerror: resolve };
    document.head.append(Object.assign(document.createElement('link'), link));
  });
}

function routes(): object[] {
  const list = (
    <Page page="list">
      <WorklistPage />
    </Page>
  );
  const monitoring = (
    <Page page="monitoring">
      <Suspense fallback={<Notice kind="loading" title="Loading figures" />}>
        <MonitoringPage />
      </Suspense>
    </Page>
  );
  const unavailable = (
    <Page page="list">
      <UnavailablePage />
    </Page>
  );
  // A hospital's own OHIF keeps its page, which its other modes use too.
  const isOurs = host.appConfig.hilum?.orchestrator === '/';
  return [
    ...(isOurs ? [{ path: '/notfoundstudy', children: mounted(unavailable), private: true }] : []),
    { path: paths.list, children: mounted(list), private: true },
    { path: paths.monitoring, children: mounted(monitoring), private: true },
  ];
}

export default {
  id: EXTENSION_ID,

  async preRegistration(ohif: Host): Promise<void> {
    connectHost(ohif);
    // OHIF throws if an image fails and there is no handler.
    ohif.appConfig.httpErrorHandler ??= checkSignIn;
    quietenImageFailures();
    addHangingAttributes();
    await loadStyles();
  },

  getPanelModule: (): object[] => [
    {
      name: 'findings',
      label: 'Hilum AI',
      iconLabel: 'Hilum AI',
      iconName: 'Clipboard',
      component: mounted(<FindingsPanel />),
    },
  ],

  getSopClassHandlerModule: (): object[] => [resultHandler],

  getHangingProtocolModule: (): object[] => [{ name: PROTOCOL_ID, protocol: hangingProtocol }],

  getCommandsModule: (): object => ({ definitions: commandDefinitions(), defaultContext: 'DEFAULT' }),

  getCustomizationModule: (): object[] => [
    { name: 'global', value: { 'routes.customRoutes': { routes: { $push: hasOrchestrator() ? routes() : [] } } } },
  ],
};
