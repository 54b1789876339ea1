import { problemSchema, RESEARCH_NOTICE } from '@hilum/core';
import type { Type } from '@nestjs/common';
import * as z from 'zod';
import packageJson from '../../package.json' with { type: 'json' };
import { specOf, type EndpointSpec } from './endpoint.ts';

/** Python's regular expressions lack `\p{…}`, so a client or validator made from such a pattern would not load. */
function dropUnportablePattern({ jsonSchema }: { jsonSchema: z.core.JSONSchema.BaseSchema }): void {
  if (/\\p\{/i.test(jsonSchema.pattern ?? '')) delete jsonSchema.pattern;
}

function jsonSchemaOf(schema: z.ZodType, io: 'input' | 'output'): z.core.JSONSchema.BaseSchema {
  return { ...z.toJSONSchema(schema, { io, override: dropUnportablePattern }), $schema: undefined };
}

function content(type: string, schema: z.ZodType | undefined, io: 'input' | 'output'): object {
  return { content: { [type]: schema ? { schema: jsonSchemaOf(schema, io) } : {} } };
}

function operationOf(
  name: string,
  { method, path, summary, roles, input, status = 200, reply, replyType }: EndpointSpec,
): object {
  const query = method === 'GET' && typeof input === 'object' ? jsonSchemaOf(input, 'input').properties : undefined;
  const body =
    typeof input === 'string'
      ? content(input, undefined, 'input')
      : input && content('application/json', input, 'input');
  return {
    operationId: name,
    summary,
    description: `Roles: ${[...new Set([...roles, 'admin'])].join(', ')}.`,
    parameters: [
      ...(path.includes(':studyUid')
        ? [{ name: 'studyUid', in: 'path', required: true, schema: { type: 'string' } }]
        : []),
      ...Object.entries(query ?? {}).map(([field, schema]) => ({ name: field, in: 'query', schema })),
    ],
    ...(method !== 'GET' && body && { requestBody: { required: true, ...body } }),
    responses: {
      [status]: {
        description: 'Done.',
        ...((reply ?? replyType) && content(replyType ?? 'application/json', reply, 'output')),
      },
      default: { $ref: '#/components/responses/Problem' },
    },
  };
}

export function openApiOf(controllers: readonly Type[]): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const { prototype } of controllers) {
    for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
      const spec = typeof value === 'function' ? specOf(value as object) : undefined;
      if (spec)
        (paths[spec.path.replace(/:(\w+)/g, '{$1}')] ??= {})[spec.method.toLowerCase()] = operationOf(name, spec);
    }
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Hilum', version: packageJson.version, description: RESEARCH_NOTICE },
    paths,
    security: [{ bearer: [] }],
    components: {
      securitySchemes: { bearer: { type: 'http', scheme: 'bearer', description: 'An OIDC access token, or a key.' } },
      responses: {
        Problem: { description: 'What went wrong.', ...content('application/problem+json', problemSchema, 'output') },
      },
    },
  };
}
