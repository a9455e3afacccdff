// The faults and findings that every SQL database can have.

import { type Blame, type Finding, KeelsyncError, type Problem } from '../../model/errors';
import type { Key } from '../../model/target';

export function configError(code: string, message: string, remedy: string): KeelsyncError {
  return new KeelsyncError('config', { code, message, remedy });
}

export function errorFinding(code: string, message: string, remedy: string): Finding {
  return { level: 'error', code, message, remedy };
}

export function warningFinding(code: string, message: string, remedy: string): Finding {
  return { level: 'warning', code, message, remedy };
}

/** A fault of one table, which the connector's other tables need not wait for. */
export function tableFault(blame: Blame, problem: Problem, cause?: unknown): KeelsyncError {
  return new KeelsyncError(blame, problem, { cause, confined: true });
}

export function schemaChanged(target: string, cause?: unknown): KeelsyncError {
  return new KeelsyncError(
    'transient',
    {
      code: 'SCHEMA_CHANGED',
      message: `the schema of ${target} changed while it was being read`,
      remedy: 'None: Keelsync reads the new schema and tries again.',
    },
    { cause },
  );
}

export function badKey(plan: { table: { name: string } }, key: Key | null): KeelsyncError {
  const { name } = plan.table;
  return tableFault('operator', {
    code: key === null ? 'KEY_NULL' : 'KEY_DUPLICATE',
    message:
      key === null
        ? `a row of ${name} has null in its key`
        : `several rows of ${name} have the key ${key.slice(0, 200)}`,
    remedy: 'Correct the rows, leave them out with where, or choose another key.',
  });
}
