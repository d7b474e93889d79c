import type { FastifyError, FastifyInstance, FastifyRequest } from 'fastify';
import type { Logger } from 'pino';
import { diskFullLineOf, InputError } from '../../core/errors.ts';
import { RequestRefusal } from '../refusal.ts';

const FAULTS_SHOWN = 3;

/** Makes every failure a `{ message }` for a person. Only the log hears the details of a bug. */
export function installErrorReplies(app: FastifyInstance, log: Logger): void {
  app.setNotFoundHandler(({ method, url }, reply) => {
    const message = `There is no route ${method} ${url.split('?')[0]}. See /api/docs.`;
    return reply.status(404).send({ message });
  });
  app.setErrorHandler((error: FastifyError, request, reply) => {
    const route = `${request.method} ${request.routeOptions.url}`;
    const { status, message } = problemOf(error, request);
    if (status === 500) log.error({ err: error, route }, 'A request failed');
    else log.debug({ route, status, reason: message }, 'Refused a request');
    if (status === 401) reply.header('www-authenticate', 'Bearer');
    return reply.status(status).type('application/json').send({ message });
  });
}

function problemOf(
  error: FastifyError,
  request: FastifyRequest,
): { status: number; message: string } {
  const { statusCode: status = 500, message, validation } = error;
  if (error instanceof InputError) return { status: 400, message };
  if (error instanceof RequestRefusal) return { status, message };
  if (validation) {
    const faults = validation.slice(0, FAULTS_SHOWN).map(({ instancePath, message: fault }) => {
      return `${instancePath.slice(1).replaceAll('/', '.') || error.validationContext}: ${fault}`;
    });
    return { status, message: `The request is not valid. ${faults.join('; ')}` };
  }
  if (status === 413) {
    const limit = Math.floor(request.routeOptions.bodyLimit / 2 ** 20);
    return { status, message: `The request is larger than this route's limit of ${limit} MiB.` };
  }
  if (status < 500) return { status, message };
  if (diskFullLineOf(error)) return { status: 500, message: "The lab's disk is full." };
  return { status: 500, message: 'The lab failed at this request. Its log says why.' };
}
