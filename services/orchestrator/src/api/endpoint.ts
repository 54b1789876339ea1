import { uidSchema, type Role, type User } from '@hilum/core';
import {
  applyDecorators,
  createParamDecorator,
  HttpCode,
  RequestMapping,
  RequestMethod,
  SetMetadata,
  type CanActivate,
  type ExecutionContext,
} from '@nestjs/common';
import express, { type Request, type Response } from 'express';
import type * as z from 'zod';
import type { Access } from '../access/access.ts';
import { ApiError } from './problem.ts';

/** One description gives a route, its check of role and input, and its entry in the OpenAPI document. */
export interface EndpointSpec {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE';
  path: string;
  summary: string;
  roles: Role[];
  /** The query of a GET, and otherwise a JSON body. A string is the media type of a body that is not JSON. */
  input?: z.ZodType | string;
  status?: number;
  reply?: z.ZodType;
  replyType?: string;
}

export interface Call<Input = undefined> {
  user: User;
  input: Input;
  /** From the path, where it has one. */
  studyUid: string;
  request: Request;
}

const SPEC = 'hilum:endpoint';
/** Senders such as `curl -d` and Orthanc's Lua label JSON as a form, and Java's as Latin-1, which `express.json` refuses. */
const readText = express.text({ limit: '64kb', type: () => true });

export function Endpoint(spec: EndpointSpec): MethodDecorator {
  return applyDecorators(
    RequestMapping({ path: spec.path, method: RequestMethod[spec.method] }),
    HttpCode(spec.status ?? 200),
    SetMetadata(SPEC, spec),
  );
}

export function specOf(handler: object): EndpointSpec | undefined {
  return Reflect.getMetadata(SPEC, handler) as EndpointSpec | undefined;
}

/** Gives a handler its `Call`. */
export const Checked = createParamDecorator(
  (_: unknown, execution) => execution.switchToHttp().getResponse<Response>().locals,
);

export function readBody(parser: typeof readText, request: Request): Promise<unknown> {
  return new Promise((resolve, reject) => {
    // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- Express's request is Node's
    parser(request, request.res!, (error?: Error) => {
      if (error) reject(error);
      else resolve(request.body);
    });
  });
}

async function readJson(request: Request): Promise<unknown> {
  const text = (await readBody(readText, request)) as string | undefined;
  try {
    return text ? JSON.parse(text) : {};
  } catch {
    throw new ApiError(400, 'The body must be JSON.');
  }
}

function parsed<T>(schema: z.ZodType<T>, value: unknown, whole: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const faults = result.error.issues.slice(0, 5).map(({ path, message }) => `${path.join('.') || whole}: ${message}`);
  throw new ApiError(400, faults.join('; ').slice(0, 500));
}

/** No body is read before its sender is known, and a handler without a description is closed to all. */
export class EndpointGuard implements CanActivate {
  constructor(private readonly access: Access) {}

  async canActivate(execution: ExecutionContext): Promise<boolean> {
    const spec = specOf(execution.getHandler());
    if (!spec) return false;
    const request = execution.switchToHttp().getRequest<Request>();
    const user = await this.access.require(request, ...spec.roles);
    const studyUid = 'studyUid' in request.params ? parsed(uidSchema, request.params.studyUid, 'studyUid') : '';
    let input: unknown;
    if (typeof spec.input === 'object') {
      // A form sends a field that is left blank as an empty value.
      const query = Object.fromEntries(Object.entries(request.query).filter(([, value]) => value !== ''));
      input =
        spec.method === 'GET'
          ? parsed(spec.input, query, 'query')
          : parsed(spec.input, await readJson(request), 'body');
    }
    Object.assign(request.res!.locals, { user, input, studyUid, request } satisfies Call<unknown>);
    return true;
  }
}
