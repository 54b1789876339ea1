import {
  studyArrivedSchema,
  studySchema,
  verdictRequestSchema,
  verdictSchema,
  worklistRowSchema,
  type Study,
  type Verdict,
  type VerdictRequest,
  type WorklistRow,
} from '@hilum/core';
import { Controller, Inject } from '@nestjs/common';
import { AuditTrail } from '../access/audit.ts';
import { Checked, Endpoint, type Call } from '../api/endpoint.ts';
import { ApiError } from '../api/problem.ts';
import { Context } from '../context.ts';
import { announce } from '../flow/flow.ts';
import { changeStudy, type Change } from '../flow/study-change.ts';
import { rowOf } from '../worklist/row.ts';
import { giveVerdict, markRead, retry } from './actions.ts';
import { studyDetail, verdictsOf } from './study-detail.ts';

function found<T>(study: T | undefined): T {
  if (!study) throw new ApiError(404, 'Hilum has no record of this study.');
  return study;
}

@Controller()
export class StudiesController {
  constructor(
    @Inject(Context) private readonly context: Context,
    @Inject(AuditTrail) private readonly audit: AuditTrail,
  ) {}

  @Endpoint({
    method: 'POST',
    path: '/api/arrivals',
    summary: 'Announce that a study is new in the archive, or has gained an image',
    roles: ['sender'],
    input: studyArrivedSchema.pick({ studyUid: true }),
    status: 202,
  })
  announceStudy(@Checked() { input }: Call<{ studyUid: string }>): Promise<void> {
    return announce(this.context, [input.studyUid]);
  }

  @Endpoint({
    method: 'GET',
    path: '/api/studies/:studyUid',
    summary: "A study's results, verdicts, history and prior",
    roles: ['reader'],
    reply: studySchema,
  })
  async getStudy(@Checked() { user, studyUid }: Call): Promise<Study> {
    const study = found(await this.context.ledger.use((session) => studyDetail(session, studyUid)));
    await this.audit.saw({ action: 'viewed-study', user, studyUid });
    if (study.prior) await this.audit.saw({ action: 'viewed-as-prior', user, studyUid: study.prior.studyUid });
    return study;
  }

  @Endpoint({
    method: 'PUT',
    path: '/api/studies/:studyUid/read',
    summary: 'Mark a study as read',
    roles: ['reader'],
    reply: worklistRowSchema,
  })
  markRead(@Checked() { user, studyUid }: Call): Promise<WorklistRow> {
    return this.change(studyUid, (change) => markRead(change, user, true));
  }

  @Endpoint({
    method: 'DELETE',
    path: '/api/studies/:studyUid/read',
    summary: 'Put a study back on the unread list',
    roles: ['reader'],
    reply: worklistRowSchema,
  })
  markUnread(@Checked() { user, studyUid }: Call): Promise<WorklistRow> {
    return this.change(studyUid, (change) => markRead(change, user, false));
  }

  @Endpoint({
    method: 'POST',
    path: '/api/studies/:studyUid/retry',
    summary: 'Try again each failed or skipped image of a study',
    roles: ['reader'],
    reply: worklistRowSchema,
  })
  async retryStudy(@Checked() { user, studyUid }: Call): Promise<WorklistRow> {
    const row = await this.change(studyUid, (change) => retry(change, user));
    this.context.bells.listing.ring();
    this.context.bells.jobs.ring();
    return row;
  }

  @Endpoint({
    method: 'POST',
    path: '/api/studies/:studyUid/verdicts',
    summary: "Give or withdraw a verdict on one finding; the reply is all the study's verdicts",
    roles: ['reader'],
    input: verdictRequestSchema,
    reply: verdictSchema.array(),
  })
  async giveVerdict(@Checked() { user, studyUid, input }: Call<VerdictRequest>): Promise<Verdict[]> {
    await this.change(studyUid, (change) => giveVerdict(change, user, input));
    return this.context.ledger.use((session) => verdictsOf(session, studyUid));
  }

  private async change(studyUid: string, work: (change: Change) => Promise<void>): Promise<WorklistRow> {
    return rowOf(found(await changeStudy(this.context, studyUid, work)));
  }
}
