import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import express from 'express';
import { ROOT } from '../../support/outside.ts';

const VIEWER = join(ROOT, 'dist/viewer');

/** A hospital's own OHIF, in front of an archive. `settings` go in its app-config.js. */
export async function serveOwnOhif(archiveUrl, settings) {
  const root = '/dicom-web';
  const configuration = {
    name: 'pacs',
    qidoRoot: root,
    wadoRoot: root,
    imageRendering: 'wadors',
    thumbnailRendering: 'wadors',
    enableStudyLazyLoad: true,
  };
  const config = {
    routerBasename: '/',
    extensions: [],
    modes: [],
    showStudyList: true,
    investigationalUseDialog: { option: 'never' },
    defaultDataSourceName: 'pacs',
    dataSources: [
      { namespace: '@ohif/extension-default.dataSourcesModule.dicomweb', sourceName: 'pacs', configuration },
    ],
    ...settings,
  };
  const server = express()
    .get('/app-config.js', (_, reply) => reply.type('js').send(`window.config = ${JSON.stringify(config)}`))
    .use(root, ({ url, headers }, reply) => {
      request(archiveUrl + url, { headers }, (answer) =>
        answer.pipe(reply.writeHead(answer.statusCode, answer.headers)),
      )
        .on('error', () => reply.destroy())
        .end();
    })
    .use(express.static(VIEWER))
    .use((_, reply) => reply.sendFile('index.html', { root: VIEWER }))
    .listen(0, '127.0.0.1');
  await once(server, 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, stop: () => server.close().closeAllConnections() };
}
