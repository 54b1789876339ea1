import {
  worklistCountsSchema,
  worklistPageSchema,
  worklistQuerySchema,
  worklistSearchSchema,
  worklistUpdateSchema,
  type WorklistCounts,
  type WorklistPage,
  type WorklistSearch,
} from '@hilum/core';
import { Controller, Inject, Res } from '@nestjs/common';
import type { Response } from 'express';
import { Access } from '../access/access.ts';
import { AuditTrail } from '../access/audit.ts';
import { Checked, Endpoint, type Call } from '../api/endpoint.ts';
import { ApiError } from '../api/problem.ts';
import { Context } from '../context.ts';
import { countUnread, worklistPage } from './queries.ts';
import { Updates } from './updates.ts';

/** Within the minute after which proxies drop a quiet connection. */
const HEARTBEAT_MS = 20_000;
const MANY_UNREAD = 50_000;
const MAX_UNSENT_BYTES = 2 ** 22;

@Controller()
export class WorklistController {
  private readonly updates: Updates;
  private readonly streams = new Set<Response>();
  private slowCounts: { counts: WorklistCounts; until: number } | undefined;

  constructor(
    @Inject(Context) private readonly context: Context,
    @Inject(AuditTrail) private readonly audit: AuditTrail,
    @Inject(Access) private readonly access: Access,
    @Inject(AbortSignal) private readonly closed: AbortSignal,
  ) {
    this.updates = new Updates(context);
    closed.addEventListener('abort', () => {
      for (const stream of this.streams) stream.end();
    });
  }

  @Endpoint({
    method: 'GET',
    path: '/api/worklist',
    summary: 'A page of the worklist',
    roles: ['reader'],
    input: worklistQuerySchema,
    reply: worklistPageSchema,
  })
  async listStudies(@Checked() { user, input }: Call<WorklistSearch>): Promise<WorklistPage> {
    await this.audit.saw({ action: input.text ? 'searched-worklist' : 'viewed-worklist', user });
    return worklistPage(this.context.ledger, input);
  }

  @Endpoint({
    method: 'POST',
    path: '/api/worklist/search',
    summary: 'A page of the worklist, by name, patient ID or accession number',
    roles: ['reader'],
    input: worklistSearchSchema,
    reply: worklistPageSchema,
  })
  searchStudies(@Checked() call: Call<WorklistSearch>): Promise<WorklistPage> {
    return this.listStudies(call);
  }

  @Endpoint({
    method: 'GET',
    path: '/api/worklist/counts',
    summary: 'How many studies are unread',
    roles: ['reader'],
    reply: worklistCountsSchema,
  })
  async countStudies(): Promise<WorklistCounts> {
    if (this.slowCounts && Date.now() < this.slowCounts.until) return this.slowCounts.counts;
    const started = Date.now();
    const counts = await countUnread(this.context.ledger);
    // Every reader asks after every change, which a site that marks nothing as read could not bear.
    if (counts.unread > MANY_UNREAD) this.slowCounts = { counts, until: Date.now() + 20 * (Date.now() - started) };
    return counts;
  }

  @Endpoint({
    method: 'GET',
    path: '/api/worklist/updates',
    summary: 'Changes to the worklist, as server-sent events',
    roles: ['reader'],
    reply: worklistUpdateSchema,
    replyType: 'text/event-stream',
  })
  async followStudies(@Checked() { user, request }: Call, @Res() response: Response): Promise<void> {
    await this.audit.saw({ action: 'viewed-worklist', user });
    if (response.destroyed) return;
    if (this.closed.aborted) throw new ApiError(503, 'Hilum is stopping.');
    response.writeHead(200, { 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' });
    // A reply to HEAD writes nothing, so its headers would never go.
    if (request.method === 'HEAD') return void response.end();
    const write = (text: string): void => {
      // A client that has stopped reading is dropped, and starts afresh when it comes back.
      if (response.writableLength > MAX_UNSENT_BYTES) response.destroy();
      else if (!response.writableEnded) response.write(`${text}\n\n`);
    };
    write('retry: 1000');
    const unsubscribe = this.updates.subscribe((update) => {
      write(`data: ${JSON.stringify(update)}`);
    });
    // The stream must not outlive the token or the sign-in that opened it.
    const beat = async (): Promise<void> => {
      if (await this.access.userOf(request).catch(() => undefined)) write(':');
      else response.end();
    };
    const heartbeat = setInterval(() => void beat(), HEARTBEAT_MS);
    this.streams.add(response);
    response.on('close', () => {
      clearInterval(heartbeat);
      unsubscribe();
      this.streams.delete(response);
    });
  }
}
