import { stringify } from 'yaml';
import { parseTableName } from '../sources/postgres/config';

export interface StarterDatabase {
  name: string;
  /** As it is to be written: a reference, or a URL without a password. */
  url: string;
  tables: { name: string; hasKey: boolean }[];
}

const HEADER = `# keelsync dev starts a state store, Temporal and, if none answers at its url, the sink.
# For anything else, name a Postgres database for the state here or in KEELSYNC_STATE_URL:
# state: \${KEELSYNC_STATE_URL}

connectors:`;

const SINK = `    sink:
      kind: opensearch
      url: http://localhost:9200`;

export const FILES_STARTER = `${HEADER}
  documents:
    source:
      kind: files
      path: .
      include: ["**/*.md"]
      exclude: ["**/node_modules/**"]
${SINK}
      index: documents
    schedule: 15m

  # Postgres streams its changes. keelsync init DATABASE_URL writes this from its tables.
  # shop:
  #   source:
  #     kind: postgres
  #     url: \${SHOP_URL}
  #     tables: [public.orders]
  #   sink: { kind: opensearch, url: "http://localhost:9200", index: "shop-{table}" }
`;

/** On one line whatever it holds, so that it can also stand in a comment. */
function scalar(text: string): string {
  return /[\p{C}\p{Zl}\p{Zp}]/u.test(text)
    ? JSON.stringify(text)
    : stringify(text, { lineWidth: 0 }).trimEnd();
}

function tableLine({ name, hasKey }: StarterDatabase['tables'][number]): string {
  const entry = `- ${scalar(name.replaceAll('${', () => '$${'))}`;
  return hasKey ? entry : `# ${entry}   # has no primary key; add one, or declare its key`;
}

export function postgresStarter({ name, url, tables }: StarterDatabase): string {
  const words = name.toLowerCase().match(/[a-z0-9][a-z0-9_-]*/g);
  const connector = words?.join('-') ?? 'database';
  const schemas = new Set(tables.map((table) => parseTableName(table.name).schema));
  return `${HEADER}
  ${scalar(connector)}:
    source:
      kind: postgres
      url: ${scalar(url)}
      tables:
${tables.map((table) => `        ${tableLine(table)}`).join('\n')}
${SINK}
      index: "${connector}-${schemas.size > 1 ? '{schema}-' : ''}{table}"
`;
}
