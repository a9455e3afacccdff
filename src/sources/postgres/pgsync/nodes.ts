// Turns a tree of PGSync nodes into a table's config.

import { looksLikeCredential } from '../../sql/credentials';
import { configError } from '../../sql/errors';
import type { Table } from '../catalog/catalog';
import { concatenated, type Member, memberOf, replaced } from './members';
import { besideNode, labelOf, type PgsyncNode, tableNameOf } from './schema';

type Json = Record<string, unknown>;
type Rules = Record<'rename' | 'replace', Json>;

export interface Converting {
  tables: Map<string, Table>;
  /** Says what is not carried over, and what to write in its place. */
  note(node: PgsyncNode, text: string): void;
}

const isObject = (value: unknown): value is Json =>
  typeof value === 'object' && value !== null && !Array.isArray(value);
const ruleFor = (rules: Json, name: string): unknown =>
  Object.hasOwn(rules, name) ? rules[name] : undefined;
const IN_A_MODULE = 'Do it in a transform module.';

/** A parent may hold rules for a child under its label, but the child's own replace them. */
function rulesOf(node: PgsyncNode, type: keyof Rules): Json {
  const children = (node.children ?? []).map(
    (child) => [labelOf(child), rulesOf(child, type)] as const,
  );
  return {
    ...node.transform[type],
    ...Object.fromEntries(children.filter(([, rules]) => Object.keys(rules).length > 0)),
  };
}

function withReplacements(
  how: Converting,
  node: PgsyncNode,
  member: Member,
  rule: unknown,
): Member {
  if (!isObject(rule)) return member;
  const pairs = Object.entries(rule);
  const result =
    pairs.every(([, to]) => typeof to === 'string') &&
    replaced(member, pairs as [string, string][]);
  if (!result)
    how.note(node, `replace within the JSON of ${member.name} is not carried over. ${IN_A_MODULE}`);
  return result || member;
}

function tableOf(how: Converting, node: PgsyncNode): Table {
  const table = how.tables.get(tableNameOf(node));
  if (table) return table;
  throw configError(
    'TABLE_MISSING',
    `the schema names the table ${tableNameOf(node)}, which does not exist`,
    'Give the URL of the database that PGSync reads.',
  );
}

function membersOf(how: Converting, node: PgsyncNode): Member[] {
  const table = tableOf(how, node);
  const listed = node.columns.length > 0;
  const withheld = listed ? [] : table.columns.filter(looksLikeCredential).map(({ name }) => name);
  if (withheld.length > 0)
    how.note(
      node,
      `${withheld.join(', ')} look like credentials and are left out. To index one, name it in columns.`,
    );
  const entries = listed
    ? node.columns
    : table.columns.map(({ name }) => name).filter((name) => !withheld.includes(name));
  for (const { name, scalar } of table.columns) {
    if (scalar.name === 'interval' && entries.includes(name))
      how.note(
        node,
        `${name} is written in ISO 8601, such as P1DT2H. For another form, use to_char in fields.`,
      );
  }
  return entries.map((entry) => memberOf(table, entry));
}

function embedOf(how: Converting, node: PgsyncNode, rules: Record<keyof Rules, unknown>): Json {
  const {
    type,
    variant,
    through_tables: [link],
    foreign_key: key,
  } = node.relationship;
  const on =
    !link &&
    key?.parent &&
    key.child &&
    Object.fromEntries(key.parent.map((name, at) => [name, key.child?.[at]]));
  // Through a link table PGSync always gives a list, and of a one-to-one object only the first column.
  const many = link !== undefined || type === 'one_to_many';
  const narrowed = link !== undefined && type === 'one_to_one' && !node.children?.length;
  const join = {
    table: tableNameOf(node),
    ...(link && { through: besideNode(node, link) }),
    ...(on && { on }),
    many,
    ...(many && { nullIfEmpty: true }),
  };
  const [first] = membersOf({ ...how, note: () => undefined }, node) as [Member];
  if (variant === 'scalar') {
    const { column, sql } = withReplacements(how, node, first, rules.replace);
    return { ...join, value: column ?? sql };
  }
  const inner = {
    rename: isObject(rules.rename) ? rules.rename : {},
    replace: isObject(rules.replace) ? rules.replace : {},
  };
  const shown = narrowed ? { ...node, columns: [node.columns[0] ?? first.name] } : node;
  return { ...join, ...shapeOf(how, shown, inner) };
}

/** PGSync replaces, then renames, then concatenates. */
export function shapeOf(
  how: Converting,
  node: PgsyncNode,
  rules: Rules = { rename: rulesOf(node, 'rename'), replace: rulesOf(node, 'replace') },
): Json {
  const renamed = (name: string): string => {
    const rule = ruleFor(rules.rename, name);
    return typeof rule === 'string' ? rule : name;
  };
  const embed = Object.fromEntries(
    (node.children ?? []).map((child) => {
      const label = labelOf(child);
      return [
        renamed(label),
        embedOf(how, child, {
          rename: ruleFor(rules.rename, label),
          replace: ruleFor(rules.replace, label),
        }),
      ];
    }),
  );
  const members = membersOf(how, node).map((member) => {
    if (isObject(ruleFor(rules.rename, member.name)) && !Object.hasOwn(embed, member.name))
      how.note(
        node,
        `rename within the JSON of ${member.name} is not carried over. ${IN_A_MODULE}`,
      );
    return {
      ...withReplacements(how, node, member, ruleFor(rules.replace, member.name)),
      name: renamed(member.name),
    };
  });
  for (const concat of [node.transform.concat ?? []].flat()) {
    const member =
      !concat.columns.some((name) => Object.hasOwn(embed, name)) && concatenated(members, concat);
    if (member) members.push(member);
    else
      how.note(
        node,
        `the concat into ${concat.destination} joins a child, a list or JSON, and is not carried over. ${IN_A_MODULE}`,
      );
  }
  for (const key of Object.keys(node.transform).filter(
    (one) => !['rename', 'replace', 'concat', 'mapping'].includes(one),
  )) {
    how.note(
      node,
      `PGSync 7 ignores the transform ${key}, and so does this config. To move a value, use a dotted name in fields, or an embed with value.`,
    );
  }

  // Of two members with one name the later counts, and a child comes last.
  const kept = [...new Map(members.map((member) => [member.name, member])).values()].filter(
    ({ name }) => !Object.hasOwn(embed, name),
  );
  const columns = kept.filter(({ name, column }) => name === column).map(({ name }) => name);
  const fields = Object.fromEntries(
    kept
      .filter(({ name, column }) => name !== column)
      .map(({ name, column, sql }) => [name, column ?? sql]),
  );
  const exclude = tableOf(how, node)
    .columns.filter(
      (column) =>
        !columns.includes(column.name) &&
        !looksLikeCredential(column) &&
        !Object.hasOwn(fields, column.name),
    )
    .map(({ name }) => name);
  const filled = (key: string, value: object): Json =>
    Object.keys(value).length > 0 ? { [key]: value } : {};
  return {
    ...(node.columns.length > 0 ? { columns } : filled('exclude', exclude)),
    ...filled('fields', fields),
    ...filled('embed', embed),
  };
}

/** The `mapping` transforms of a tree, as an index's properties. */
export function propertiesOf(node: PgsyncNode): Json {
  const children = (node.children ?? []).map(
    (child) => [labelOf(child), { properties: propertiesOf(child) }] as const,
  );
  return {
    ...node.transform.mapping,
    ...Object.fromEntries(
      children.filter(([, { properties }]) => Object.keys(properties).length > 0),
    ),
  };
}
