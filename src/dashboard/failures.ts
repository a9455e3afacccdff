import { KeelsyncError, messageOf, problemOf, type Problem } from '../model/errors';
import { redact } from '../logging/secrets';

/** The state store or Temporal cannot be used, whatever was asked. */
const UNAVAILABLE = /^(STATE_|TEMPORAL_|NOT_APPLIED$)/;

export function shownProblem(error: unknown): Problem {
  const { code, message, remedy } = problemOf(error);
  return { code, message: redact(message), remedy: redact(remedy) };
}

function statusOf({ code, blame }: KeelsyncError): number {
  if (code === 'UNKNOWN_CONNECTOR') return 404;
  if (blame === 'transient' || UNAVAILABLE.test(code)) return 503;
  return blame === 'config' ? 400 : 409;
}

/** The HTTP status of an error, and the same body that the CLI prints with --json. */
export function failureOf(error: unknown): { status: number; error: Problem } {
  if (error instanceof KeelsyncError) {
    return { status: statusOf(error), error: shownProblem(error) };
  }
  const { statusCode = 500 } = error as { statusCode?: number };
  if (statusCode < 500) {
    const message = redact(messageOf(error));
    const remedy = 'See /api/v1/openapi.json.';
    return { status: statusCode, error: { code: 'BAD_REQUEST', message, remedy } };
  }
  const message = 'the dashboard could not answer';
  const remedy = "Look for the cause in the dashboard's log.";
  return { status: 500, error: { code: 'UNEXPECTED', message, remedy } };
}
