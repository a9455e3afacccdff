import type { ProjectionConfig } from './config';
import { keyProperties, quote } from './cypher';
import type { Graph } from './graph';

export interface UniqueConstraint {
  label: string;
  properties: string[];
}

export function uniqueConstraints(graph: Graph): Promise<UniqueConstraint[]> {
  // The names of the types differ between Cypher 5 and Cypher 25.
  return graph.rows({
    text: `SHOW CONSTRAINTS YIELD name, type, entityType, labelsOrTypes, properties
      WHERE entityType = 'NODE' AND (type ENDS WITH 'UNIQUENESS' OR type ENDS WITH 'KEY')
      RETURN labelsOrTypes[0] AS label, properties ORDER BY name`,
  });
}

/** True if the server keeps the projection's key unique, and so has an index for it. */
export async function keyIsConstrained(
  graph: Graph,
  projection: ProjectionConfig,
): Promise<boolean> {
  const key = keyProperties(projection);
  return (await uniqueConstraints(graph)).some(
    ({ label, properties }) =>
      label === projection.label && properties.every((property) => key.includes(property)),
  );
}

export function constraintStatement(projection: ProjectionConfig): string {
  const properties = keyProperties(projection).map((property) => `n.${quote(property)}`);
  return `CREATE CONSTRAINT FOR (n:${quote(projection.label)}) REQUIRE (${properties.join(', ')}) IS UNIQUE`;
}
