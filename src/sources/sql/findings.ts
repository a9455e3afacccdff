// What `check` says of a plan, whichever database it is for.

import type { Finding } from '../../model/errors';
import { warningFinding } from './errors';
import { pathsOf, type Plan, type Shape, shapesOf, type Step } from './plan';
import type { ColumnOf, SqlTable } from './schema';

/** `outer` is the side that only a stream searches, from a changed row to its documents. */
export function joinIndexFindings<T extends SqlTable>(
  plan: Plan<T>,
  side: 'inner' | 'outer',
  indexFinding: (table: T, columns: ColumnOf<T>[], purpose: string) => Finding[],
): Finding[] {
  return pathsOf(plan).flatMap((path) => {
    const step = path.at(-1) as Step<T>;
    const columns = step.pairs.map((pair) => pair[side]);
    return side === 'inner'
      ? indexFinding(step.table, columns, 'embedding it')
      : indexFinding((path.at(-2) ?? plan).table, columns, `each change to ${step.table.name}`);
  });
}

function credentialFindings<T extends SqlTable>({ table, withheld, embeds }: Shape<T>): Finding[] {
  const own = warningFinding(
    'CREDENTIAL_COLUMN',
    `these columns of ${table.name} look like credentials and are not indexed: ${withheld.map(({ name }) => name).join(', ')}`,
    "To index one all the same, name it in the table's columns.",
  );
  return [...(withheld.length > 0 ? [own] : []), ...embeds.flatMap(credentialFindings)];
}

function renameFindings<T extends SqlTable>(plan: Plan<T>): Finding[] {
  return shapesOf(plan).flatMap(({ table, renamed }) =>
    [...renamed].map(([column, field]) =>
      warningFinding(
        'COLUMN_RENAMED',
        `an index cannot hold the column "${column}" of ${table.name} under that name, so its field is ${field}`,
        'For another name, exclude the column and add it under fields.',
      ),
    ),
  );
}

/** The columns that are left out of a document, or that stand in it under another name. */
export function shapeFindings<T extends SqlTable>(plan: Plan<T>): Finding[] {
  return [...credentialFindings(plan), ...renameFindings(plan)];
}

/** A table that is used several times would otherwise repeat its remedy. */
export function distinct(findings: Finding[]): Finding[] {
  const label = ({ code, message, remedy }: Finding): string =>
    code === 'INDEX_MISSING' ? remedy : message;
  return [...new Map(findings.map((finding) => [label(finding), finding])).values()];
}
