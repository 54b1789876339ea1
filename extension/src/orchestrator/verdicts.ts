import { messageOf, verdictSchema, type Study, type VerdictRequest } from '@hilum/core';
import pLimit from 'p-limit';
import { create } from 'zustand';
import { createJSONStorage, persist } from 'zustand/middleware';
import { warn } from '../ohif/host.ts';
import { ApiError, call } from './api.ts';
import { queryClient, readerId, sessionQuery, studyQuery, studyRoute } from './queries.ts';

const RETRY_MS = 3000;
/** The server will never take these, however often they are sent. */
const REFUSALS = [400, 403, 404, 409, 422];

export interface UnsavedVerdict extends VerdictRequest {
  studyUid: string;
  readerId?: string;
}

interface Unsaved {
  /** In the order in which they were given. */
  verdicts: UnsavedVerdict[];
  /** Why the first could not be sent. */
  setback?: string;
}

/** Kept with the tab, so that they outlast a reload and the round trip of signing in again. */
export const useUnsaved = create<Unsaved>()(
  persist((): Unsaved => ({ verdicts: [] }), {
    name: 'hilum-unsaved',
    storage: createJSONStorage(() => sessionStorage),
  }),
);

async function send({ studyUid, readerId: givenBy, ...request }: UnsavedVerdict): Promise<void> {
  const { user } = await queryClient.query({ ...sessionQuery, ...(useUnsaved.getState().setback && { staleTime: 0 }) });
  if (givenBy && givenBy !== user.id) throw new ApiError('The reader who gave it is no longer signed in.', 403);
  const verdicts = await call(verdictSchema.array(), 'POST', `${studyRoute(studyUid)}/verdicts`, request);
  const { queryKey } = studyQuery(studyUid);
  queryClient.setQueryData<Study | null>(queryKey, (study) => study && { ...study, verdicts });
  // A fetch that began before the verdict would take it off the screen again.
  void queryClient.invalidateQueries({ queryKey, exact: true, fetchStatus: 'fetching' });
}

let retrying: number | undefined;

async function sendAll(): Promise<void> {
  clearTimeout(retrying);
  for (const verdict of useUnsaved.getState().verdicts) {
    try {
      await send(verdict);
    } catch (error) {
      if (!(error instanceof ApiError && REFUSALS.includes(error.status ?? 0))) {
        useUnsaved.setState({ setback: messageOf(error) });
        retrying = window.setTimeout(saveVerdicts, RETRY_MS);
        return;
      }
      warn('A verdict was not saved', error.message);
    }
    useUnsaved.setState(({ verdicts }) => ({ verdicts: verdicts.slice(1), setback: undefined }));
  }
}

const inTurn = pLimit(1);

export function saveVerdicts(): void {
  if (inTurn.pendingCount === 0) void inTurn(sendAll);
}

export function giveVerdict(studyUid: string, request: VerdictRequest): void {
  useUnsaved.setState(({ verdicts }) => ({ verdicts: [...verdicts, { ...request, studyUid, readerId: readerId() }] }));
  saveVerdicts();
}
