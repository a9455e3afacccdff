// Turns the schema's complaints into messages that name a key and a remedy.

import type { z } from 'zod';
import { formatPath, type ConfigPath, type Fault } from './faults';
import { configJsonSchema } from './json-schema';
import { nearest, suggest } from './nearest';

type Issue = z.core.$ZodIssue;

interface Shape {
  $ref?: string;
  definitions?: Record<string, Shape>;
  allOf?: Shape[];
  anyOf?: Shape[];
  oneOf?: Shape[];
  properties?: Record<string, Shape>;
  additionalProperties?: Shape | boolean;
  items?: Shape;
  const?: unknown;
}

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map of keys',
  record: 'a map of keys',
};

function child(value: unknown, part: string | number): unknown {
  return (value as Record<string, unknown> | null | undefined)?.[part];
}

function kindOf(value: unknown): string {
  if (value === null) return 'empty';
  if (typeof value === 'boolean') return String(value);
  return KINDS[Array.isArray(value) ? 'array' : typeof value] ?? 'something else';
}

/** The keys that the map at `path` may have, given its `kind` or `type`. */
function keysAt(root: Shape, input: unknown, path: ConfigPath): string[] {
  const alternatives = (shape: Shape | undefined, value: unknown): Shape[] => {
    if (!shape) return [];
    if (shape.$ref) return alternatives(root.definitions?.[shape.$ref.split('/')[2] ?? ''], value);
    const branches = shape.anyOf ?? shape.oneOf ?? shape.allOf;
    if (branches) return branches.flatMap((branch) => alternatives(branch, value));
    const fits = Object.entries(shape.properties ?? {}).every(
      ([key, { const: tag }]) => tag === undefined || (child(value, key) ?? tag) === tag,
    );
    return fits ? [shape] : [];
  };
  let [shapes, value] = [[root], input];
  for (const part of path) {
    value = child(value, part);
    shapes = shapes.flatMap(({ items, properties, additionalProperties: rest }) =>
      alternatives(items ?? properties?.[part] ?? (rest === true ? {} : rest || undefined), value),
    );
  }
  return [...new Set(shapes.flatMap((shape) => Object.keys(shape.properties ?? {})))];
}

/** Of a union's branches, the one that the user seems to have meant. */
function meantBranch(branches: Issue[][]): Issue[] | undefined {
  const fitting = branches.filter(
    (issues) => !issues.some(({ code, path }) => code === 'invalid_type' && path.length === 0),
  );
  const weight = (issues: Issue[]): number =>
    issues.reduce((sum, issue) => sum + ('keys' in issue ? issue.keys.length : 1), 0);
  return fitting.toSorted((a, b) => weight(a) - weight(b))[0];
}

function wrongType(expected: string[], value: unknown): string {
  const wanted = [...new Set(expected.map((type) => KINDS[type] ?? type))].join(' or ');
  let hint = '';
  if (typeof value === 'string' && value.includes('${')) hint = '; ${VAR} works only in text';
  else if (expected.includes('string') && value !== null && !Array.isArray(value)) {
    hint = '; if it is meant as text, put it in quotes';
  } else if (typeof value === 'string' && expected.includes('array')) hint = '; put it in [ ]';
  return `must be ${wanted}, but is ${kindOf(value)}${hint}`;
}

function wrongChoice(value: unknown, choices: readonly unknown[]): string {
  const valid = choices.map(String);
  if (typeof value !== 'string') return `must be one of: ${valid.join(', ')}`;
  return `cannot be "${value.slice(0, 40)}"; ${suggest(value, valid)}`;
}

/** Zod's issues in the words of someone who edits YAML. */
export function explainIssues(issues: Issue[], input: unknown): Fault[] {
  const root = configJsonSchema() as Shape;
  const misspelled = new Set<string>();
  const missing = new Map<Fault, string>();

  const unknownKeys = (path: ConfigPath, keys: string[]): Fault[] => {
    const valid = keysAt(root, input, path);
    return keys.map((key) => {
      const best = nearest(key, valid);
      if (best.close) misspelled.add(formatPath([...path, best.name]));
      const advice = valid.includes(key)
        ? 'it does not go with the keys beside it'
        : suggest(key, valid);
      // Without a space after the colon, YAML takes a value for part of its key.
      const [name, glued] = key.split(':');
      const help = glued === undefined ? advice : 'put a space after the colon';
      return {
        path: [...path, key],
        message: `unknown key "${name}" in ${formatPath(path)}; ${help}`,
      };
    });
  };

  const explain = (issue: Issue, base: ConfigPath): Fault[] => {
    const path = [...base, ...(issue.path as ConfigPath)];
    const value = path.reduce(child, input);
    const says = (message: string): Fault[] => [{ path, message: formatPath(path) + message }];
    const choices = 'options' in issue ? (issue.options as unknown[] | undefined) : undefined;
    if (issue.code === 'unrecognized_keys') return unknownKeys(path, issue.keys);
    if (value === undefined && issue.code !== 'custom') {
      const [fault] = says(` is missing${choices ? `; one of: ${choices.join(', ')}` : ''}`);
      missing.set(fault as Fault, formatPath(path));
      if (!choices) return [fault as Fault];
      // Without its tag zod looks no further into a map, and the tag may be what is misspelled.
      const parent = path.slice(0, -1);
      const valid = keysAt(root, input, parent);
      const keys = Object.keys(parent.reduce(child, input) as object);
      const unknown = keys.filter((key) => !valid.includes(key));
      return [...unknownKeys(parent, unknown), fault as Fault];
    }
    switch (issue.code) {
      case 'invalid_union': {
        if (choices) return says(` ${wrongChoice(value, choices)}`);
        const meant = meantBranch(issue.errors);
        if (meant) return meant.flatMap((inner) => explain(inner, path));
        const firsts = issue.errors.flat() as z.core.$ZodIssueInvalidType[];
        const worded = firsts.find(({ message }) => message.startsWith('expected'));
        const types = firsts.map(({ expected }) => expected);
        return says(worded ? `: ${worded.message}` : ` ${wrongType(types, value)}`);
      }
      case 'invalid_value':
        return says(` ${wrongChoice(value, issue.values)}`);
      case 'invalid_key':
        return says(` is not a valid name: ${issue.issues[0]?.message}`);
      case 'invalid_type':
        if (issue.message.startsWith('expected')) return says(`: ${issue.message}`);
        return says(` ${wrongType([issue.expected], value)}`);
      case 'too_small':
        if (issue.origin === 'string' || issue.origin === 'array') return says(' is empty');
        return says(` must be ${issue.inclusive ? 'at least' : 'more than'} ${issue.minimum}`);
      case 'too_big':
        return says(
          ` must be at most ${issue.maximum}${issue.origin === 'string' ? ' characters' : ''}`,
        );
      default:
        return says(`: ${issue.message}`);
    }
  };

  const faults = issues.flatMap((issue) => explain(issue, []));
  return faults.filter((fault) => !misspelled.has(missing.get(fault) ?? ''));
}
