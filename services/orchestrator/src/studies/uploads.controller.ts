import { studyArrivedSchema } from '@hilum/core';
import { LIMITS, overLimit } from '@hilum/dicom';
import { Controller, Inject } from '@nestjs/common';
import express from 'express';
import pLimit from 'p-limit';
import { AuditTrail } from '../access/audit.ts';
import { EMBEDDED_ARCHIVE, type EmbeddedArchive } from '../api/embedded-archive.ts';
import { Checked, Endpoint, readBody, type Call } from '../api/endpoint.ts';
import { Context } from '../context.ts';
import { announce } from '../flow/flow.ts';

const readFile = express.raw({ limit: LIMITS.bytes, type: () => true, inflate: false });

@Controller()
export class UploadsController {
  /** Bounds the memory that a large drop takes: the other bodies wait, unread. */
  private readonly inTurn = pLimit(4);

  constructor(
    @Inject(Context) private readonly context: Context,
    @Inject(AuditTrail) private readonly audit: AuditTrail,
    @Inject(EMBEDDED_ARCHIVE) private readonly archive: EmbeddedArchive,
  ) {}

  @Endpoint({
    method: 'POST',
    path: '/api/uploads',
    summary: 'Store and triage one DICOM file (embedded set-up only)',
    roles: ['reader', 'sender'],
    input: 'application/dicom',
    status: 201,
    reply: studyArrivedSchema.pick({ studyUid: true }),
  })
  async uploadFile(@Checked() { user, request }: Call): Promise<{ studyUid: string }> {
    if (Number(request.headers['content-length']) > LIMITS.bytes) throw overLimit('bytes');
    const { studyUid } = await this.inTurn(async () =>
      this.archive.store(((await readBody(readFile, request)) as Buffer | undefined) ?? new Uint8Array()),
    );
    await this.audit.saw({ action: 'uploaded', user, studyUid });
    await announce(this.context, [studyUid]);
    return { studyUid };
  }
}
