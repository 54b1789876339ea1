import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Router } from 'express';
import staticFiles from 'express-static-gzip';
import type { Access } from '../access/access.ts';
import { ApiError } from '../api/problem.ts';

/** A file whose name holds a hash of its content. */
const IMMUTABLE = /(^|\.)[0-9a-f]{16,}\./;
const NOT_PAGES = /^\/(api|auth|dicom-web)(\/|$)|\.\w+$/i;

/** The viewer. Its files hold no data, so they need no login, but a page sends a stranger to sign in at once. */
export function viewerPages(folder: string, access: Access): Router {
  const router = Router().get('/{*page}', async (request, response, next) => {
    if (NOT_PAGES.test(request.path) || !request.accepts('html')) {
      next();
    } else if (access.hasSignIn && !(await access.userOf(request))) {
      response.redirect(303, `/auth/sign-in?return=${encodeURIComponent(request.originalUrl)}`);
    } else if (existsSync(join(folder, 'index.html'))) {
      // A browser sends a key unasked only below the path that asked for it, so the page itself must ask.
      if (!access.hasSignIn) await access.require(request, 'reader');
      response.sendFile('index.html', { root: folder });
    } else {
      throw new ApiError(404, 'The viewer has not been built. Run "npm run build".');
    }
  });
  if (!existsSync(folder)) return router;
  return router.use(
    staticFiles(folder, {
      index: false,
      serveStatic: {
        redirect: false,
        setHeaders: (response, path) => {
          response.setHeader(
            'cache-control',
            IMMUTABLE.test(basename(path)) ? 'public, max-age=31536000, immutable' : 'no-cache',
          );
        },
      },
    }),
  );
}
