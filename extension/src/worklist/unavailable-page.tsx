import { useQuery } from '@tanstack/react-query';
import type { ReactElement } from 'react';
import { attempt, navigate, paths, studyPath } from '../ohif/host.ts';
import { studyQuery } from '../orchestrator/queries.ts';
import { personName } from '../ui/format.ts';
import { Notice } from '../ui/notice.tsx';
import { openNext } from './next.ts';
import { useKeys } from './use-keys.ts';

let asked = '';

/** OHIF does not tell this page which study it could not find. */
export function rememberAsked(studyUid: string): void {
  asked = studyUid;
}

/** In place of OHIF's dead end, which would stop a run of studies at the first that the archive does not give. */
export function UnavailablePage(): ReactElement {
  const study = useQuery({ ...studyQuery(asked), enabled: asked !== '' }).data;
  const skip = (): void => attempt('Could not go on', openNext({ skipping: asked }));
  useKeys({ s: skip, w: () => navigate(paths.list) });
  const name = personName(study?.patient.name);
  const action = (
    <div className="h-line">
      {asked && (
        <button className="h-button" onClick={() => navigate(studyPath(asked))}>
          Try again
        </button>
      )}
      <button className="h-button" data-variant="primary" aria-keyshortcuts="S" onClick={skip}>
        Skip <kbd aria-hidden>S</kbd>
      </button>
    </div>
  );
  return (
    <Notice kind="error" title="The study could not be opened" action={action}>
      {name && (
        <>
          <bdi>{name}</bdi>.{' '}
        </>
      )}
      The archive does not hold it, or did not answer. {study?.reason?.message}
    </Notice>
  );
}
