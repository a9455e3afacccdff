// The text of the config that `keelsync init` writes, around what a source's descriptor gives.
import { stringify } from 'yaml';
import type { Imported, Starter } from '../model/descriptor';
import { withoutReferences } from '../settings/references';
import { yamlScalar } from '../settings/yaml-scalar';

export const STARTER_HEADER = `# keelsync dev starts a state store, Temporal and, if none answers at its url, the sink.
# For anything else, name a Postgres database for the state here or in KEELSYNC_STATE_URL:
# state: \${KEELSYNC_STATE_URL}
`;

const DATABASE_EXAMPLE = `
  # Postgres streams its changes. keelsync init DATABASE_URL writes this from its tables.
  # shop:
  #   source:
  #     kind: postgres
  #     url: \${SHOP_URL}
  #     tables: [public.orders]
  #   sink: { kind: opensearch, url: "http://localhost:9200", index: "shop-{table}" }`;

export function connectorNameFrom(text: string): string {
  return (
    text
      .toLowerCase()
      .match(/[a-z0-9][a-z0-9_-]*/g)
      ?.join('-') ?? 'database'
  ).slice(0, 100);
}

/** `url` is as it is to be written: a reference, or a URL without a password. */
export function starterText(kind: string, url: string | undefined, starter: Starter): string {
  const connector = connectorNameFrom(starter.name);
  const source = [`kind: ${kind}`, ...(url ? [`url: ${yamlScalar(url)}`] : []), ...starter.lines];
  return [
    STARTER_HEADER,
    'connectors:',
    `  ${yamlScalar(connector)}:`,
    '    source:',
    ...source.map((line) => `      ${line}`),
    '    sink:',
    '      kind: opensearch',
    '      url: http://localhost:9200',
    `      index: "${connector}${starter.indexSuffix}"`,
    ...(starter.schedule ? [`    schedule: ${starter.schedule}`] : []),
    ...(url ? [] : [DATABASE_EXAMPLE]),
    '',
  ].join('\n');
}

/** Each connector's `url` is as it is to be written. */
export function importedText(kind: string, imported: Imported[]): string {
  const taken = new Set<string>();
  const literal = (value: object): object =>
    JSON.parse(withoutReferences(JSON.stringify(value))) as object;
  const blocks = imported.map(({ name, url, source, sink, schedule, notes }) => {
    let own = connectorNameFrom(name);
    while (taken.has(own)) own += '-2';
    taken.add(own);
    const connector = {
      source: { kind, url, ...literal(source) },
      sink: { kind: 'opensearch', url: 'http://localhost:9200', ...literal(sink) },
      schedule,
    };
    const comments = notes.map((note) => `# ${note.replaceAll(/\s+/g, ' ')}\n`).join('');
    return (comments + stringify({ [own]: connector }, { lineWidth: 0 })).replace(/^(?=.)/gm, '  ');
  });
  return `${STARTER_HEADER}# Set each sink's kind and url. With adopt, an index that exists is taken over in place.\n\nconnectors:\n${blocks.join('\n')}`;
}
