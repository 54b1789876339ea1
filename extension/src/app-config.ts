// The settings of the OHIF that Hilum serves. docs/viewer.md says which of them a hospital's own OHIF needs.
const DICOM_WEB = '/dicom-web';

const config = {
  routerBasename: '/',
  extensions: ['/hilum/extension.js'],
  modes: ['/hilum/mode.js'],
  hilum: { orchestrator: '/' },
  showStudyList: false,
  showPatientInfo: 'visibleReadOnly',
  // It would cover the panel, which says what is loading or has failed.
  showLoadingIndicator: false,
  showCPUFallbackMessage: true,
  // The panel carries a research notice that cannot be dismissed.
  investigationalUseDialog: { option: 'never' },
  maxNumberOfWebWorkers: 3,
  customizationService: {},
  defaultDataSourceName: 'archive',
  dataSources: [
    {
      namespace: '@ohif/extension-default.dataSourcesModule.dicomweb',
      sourceName: 'archive',
      configuration: {
        name: 'archive',
        friendlyName: 'Archive',
        qidoRoot: DICOM_WEB,
        wadoRoot: DICOM_WEB,
        wadoUriRoot: DICOM_WEB,
        imageRendering: 'wadors',
        thumbnailRendering: 'wadors',
        enableStudyLazyLoad: false,
        supportsFuzzyMatching: false,
        supportsWildcard: true,
        // An archive names its own host in these, which the browser must not call.
        bulkDataURI: {
          enabled: true,
          transform: (uri: string) => uri.replace(/^.*?\/studies\//, `${DICOM_WEB}/studies/`),
        },
      },
    },
  ],
};

Object.assign(window, { config });

// OHIF takes a few seconds to start, and shows nothing meanwhile.
document.head.append(
  Object.assign(document.createElement('style'), {
    textContent: `html { background: #000 }
      #root:empty::before { content: 'Loading…'; display: grid; place-items: center; height: 100vh; color: #7db2cf; font: 13px sans-serif }`,
  }),
);
