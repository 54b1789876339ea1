import { Readable } from 'node:stream';
import {
  monitoringQuerySchema,
  monitoringSchema,
  sessionSchema,
  type Monitoring,
  type MonitoringQuery,
  type Session,
} from '@hilum/core';
import { Controller, Inject, Optional, Res } from '@nestjs/common';
import type { Response } from 'express';
import { pipeline } from 'node:stream/promises';
import type * as z from 'zod';
import { Access } from '../access/access.ts';
import { auditPageSchema, auditQuerySchema, AuditTrail } from '../access/audit.ts';
import { Context } from '../context.ts';
import { monitoringOf } from '../monitoring/figures.ts';
import { labelTable } from '../studies/labels.ts';
import { EMBEDDED_ARCHIVE, type EmbeddedArchive } from './embedded-archive.ts';
import { Checked, Endpoint, type Call } from './endpoint.ts';

/** What concerns the whole installation. */
@Controller()
export class SiteController {
  constructor(
    @Inject(Context) private readonly context: Context,
    @Inject(AuditTrail) private readonly audit: AuditTrail,
    @Inject(Access) private readonly access: Access,
    @Optional() @Inject(EMBEDDED_ARCHIVE) private readonly embedded?: EmbeddedArchive,
  ) {}

  @Endpoint({
    method: 'GET',
    path: '/api/session',
    summary: 'Who is calling, and how this installation is set up',
    roles: ['reader', 'sender'],
    reply: sessionSchema,
  })
  getSession(@Checked() { user, request }: Call): Session {
    const { shadow, waitCap } = this.context.runtime.settings;
    return {
      user,
      signedIn: this.access.hasSignIn && !request.headers.authorization,
      uploads: this.embedded !== undefined,
      shadow,
      maxWaitMinutes: waitCap / 60_000,
      rules: [...this.context.rules],
    };
  }

  @Endpoint({
    method: 'GET',
    path: '/api/monitoring',
    summary: 'Volume, turnaround, reasons, calls, agreement and drift',
    roles: ['reader'],
    input: monitoringQuerySchema,
    reply: monitoringSchema,
  })
  getMonitoring(@Checked() { input }: Call<MonitoringQuery>): Promise<Monitoring> {
    return monitoringOf(this.context.ledger, input);
  }

  @Endpoint({
    method: 'GET',
    path: '/api/labels.csv',
    summary: "Readers' verdicts, as a table for hilum calibrate and hilum evaluate",
    roles: ['admin'],
    replyType: 'text/csv',
  })
  async exportLabels(@Checked() { user }: Call, @Res() response: Response): Promise<void> {
    await this.audit.record({ action: 'exported-labels', user });
    await pipeline(Readable.from(labelTable(this.context.ledger)), response.attachment('labels.csv'));
  }

  @Endpoint({
    method: 'GET',
    path: '/api/audit',
    summary: 'Who saw and changed what, newest first',
    roles: ['admin'],
    input: auditQuerySchema,
    reply: auditPageSchema,
  })
  async getAudit(
    @Checked() { user, input }: Call<z.infer<typeof auditQuerySchema>>,
  ): Promise<z.infer<typeof auditPageSchema>> {
    await this.audit.saw({ action: 'viewed-audit', user });
    return this.audit.page(input);
  }
}
