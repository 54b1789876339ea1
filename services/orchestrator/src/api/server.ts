import { histogram, operationsHandler } from '@hilum/runtime';
import type { DicomWebClient } from '@hilum/dicom';
import { Module, type ArgumentsHost } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ExpressAdapter } from '@nestjs/platform-express';
import cors from 'cors';
import express, { type Express, type RequestHandler, type Response } from 'express';
import helmet from 'helmet';
import { Access } from '../access/access.ts';
import { AuditTrail } from '../access/audit.ts';
import { isForwarded, sameOriginOnly, thisMachineOnly } from '../access/origins.ts';
import { Context } from '../context.ts';
import { StudiesController } from '../studies/studies.controller.ts';
import { UploadsController } from '../studies/uploads.controller.ts';
import { archiveProxy, guardArchive, readOnly } from '../viewer/archive-route.ts';
import { viewerPages } from '../viewer/pages.ts';
import { WorklistController } from '../worklist/worklist.controller.ts';
import { EMBEDDED_ARCHIVE, type EmbeddedArchive } from './embedded-archive.ts';
import { EndpointGuard } from './endpoint.ts';
import { openApiOf } from './openapi.ts';
import { ApiError, sendProblem } from './problem.ts';
import { SiteController } from './site.controller.ts';

export interface ApiOptions {
  /** The built viewer. */
  viewer: string;
  archive: { embedded: EmbeddedArchive } | { site: DicomWebClient };
}

/** OHIF's codecs and start-up need inline and evaluated script. Nothing may be fetched from, or sent to, elsewhere. */
const securityHeaders = helmet({
  contentSecurityPolicy: {
    useDefaults: false,
    directives: {
      defaultSrc: ["'self'", 'data:', 'blob:'],
      scriptSrc: ["'self'", "'unsafe-inline'", "'unsafe-eval'", 'blob:'],
      styleSrc: ["'self'", "'unsafe-inline'"],
      objectSrc: ["'self'", 'blob:'],
      baseUri: ["'self'"],
      frameAncestors: ["'self'"],
    },
  },
  referrerPolicy: { policy: 'same-origin' },
  // That is for whatever ends TLS to say.
  strictTransportSecurity: false,
});

/** Labelled by the route's pattern, never by the path. */
function measured({ runtime }: Context): RequestHandler {
  const seconds = histogram(runtime, 'hilum_http_request_seconds', 'Time to answer a request', ['route', 'status']);
  return (request, response, next) => {
    const stop = seconds.startTimer();
    const other = request.path.startsWith('/dicom-web/') ? '/dicom-web' : 'other';
    response.set('cache-control', 'no-store').once('finish', () => {
      const route = (request.route as { path: string } | undefined)?.path ?? other;
      if (route !== '/api/worklist/updates') stop({ route, status: response.statusCode });
    });
    next();
  };
}

@Module({})
class ApiModule {}

/** The API, the viewer and the archive behind it, on one origin. `closed` ends the replies that would never end. */
export async function createApi(
  context: Context,
  { viewer, archive }: ApiOptions,
  closed: AbortSignal,
): Promise<Express> {
  const { runtime } = context;
  const embedded = 'embedded' in archive ? archive.embedded : undefined;
  const audit = new AuditTrail(context.ledger);
  const access = Access.open(context, audit, embedded?.key);
  const controllers = [WorklistController, StudiesController, SiteController, ...(embedded ? [UploadsController] : [])];

  const app = express().set('etag', false);
  app.use(securityHeaders);
  if (access.needsNoLogin) app.use(thisMachineOnly);
  if (runtime.settings.allowedOrigins) app.use(cors({ origin: runtime.settings.allowedOrigins, maxAge: 600 }));
  app.use(sameOriginOnly(runtime.settings));
  // Prometheus asks directly. What comes through the ingress is from anyone.
  app.use('/metrics', (request, _response, next) => {
    next(isForwarded(request) ? new ApiError(404, 'Metrics are not served through a proxy.') : undefined);
  });
  app.use(operationsHandler(runtime), measured(context));
  const guard = guardArchive(access, audit);
  app.use(
    '/dicom-web',
    'site' in archive ? [readOnly, guard, archiveProxy(archive.site)] : [guard, archive.embedded.dicomWeb],
  );
  app.use('/auth', access.routes());
  let openApi: object | undefined;
  app.get('/api/openapi.json', (_request, response) => void response.json((openApi ??= openApiOf(controllers))));
  app.use(viewerPages(viewer, access));

  const providers = [
    { provide: Context, useValue: context },
    { provide: AuditTrail, useValue: audit },
    { provide: Access, useValue: access },
    { provide: AbortSignal, useValue: closed },
    ...(embedded ? [{ provide: EMBEDDED_ARCHIVE, useValue: embedded }] : []),
  ];
  const options = { logger: false, bodyParser: false, abortOnError: false } as const;
  const nest = await NestFactory.create(
    { module: ApiModule, controllers, providers },
    new ExpressAdapter(app),
    // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- Nest declares its options as a class
    options,
  );
  nest.useGlobalGuards(new EndpointGuard(access));
  nest.useGlobalFilters({
    catch: (error: unknown, host: ArgumentsHost) => {
      sendProblem(runtime, error, host.switchToHttp().getResponse<Response>());
    },
  });
  await nest.init();
  return app;
}
