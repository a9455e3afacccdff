const js = require('@eslint/js');
const globals = require('globals');
const tseslint = require('typescript-eslint');

const BASE = ['model', 'logging', 'settings', 'connections'];
const CORE = [...BASE, 'config'];

/** Imports point one way: each folder of src, with the others that it may import. */
const LAYERS = {
  model: [],
  logging: ['model'],
  connections: ['model'],
  settings: ['model', 'logging'],
  http: BASE,
  formats: BASE,
  sources: [...BASE, 'http', 'formats'],
  sinks: [...BASE, 'http'],
  pipeline: [...BASE, 'http', 'formats'],
  config: [...BASE, 'sources', 'sinks', 'pipeline'],
  state: CORE,
  health: [...CORE, 'state'],
  temporal: CORE,
  sync: [...CORE, 'state'],
  connectors: [...CORE, 'state', 'sync', 'sources', 'sinks', 'pipeline'],
  activities: [...CORE, 'state', 'health', 'sync', 'connectors', 'temporal'],
  workflows: ['model'],
  workers: [...CORE, 'state', 'health', 'sync', 'connectors', 'temporal', 'activities'],
  operations: [...CORE, 'state', 'health', 'sync', 'connectors', 'temporal', 'sources'],
  dashboard: [...CORE, 'state', 'health', 'temporal', 'operations'],
  dev: CORE,
};
const FOLDERS = [...Object.keys(LAYERS), 'cli'];
const DRIVERS = ['pg', 'mongodb', 'ioredis', 'neo4j-driver', '@elastic/*', '@opensearch-project/*'];
const BARRED_PACKAGES = {
  model: ['@temporalio/*', ...DRIVERS],
  sync: ['@temporalio/*', ...DRIVERS],
};

/** The same within src/sync. Each may name the types of any other, which leave no import behind. */
const SYNC_LAYERS = {
  job: [],
  refresh: ['job'],
  survey: ['job'],
  compare: ['job', 'refresh', 'survey'],
  stream: ['job', 'refresh', 'survey'],
  scan: ['job', 'refresh', 'survey', 'compare'],
  rebuild: ['job', 'refresh', 'survey', 'compare'],
  bookkeeping: ['job', 'compare', 'stream', 'scan', 'rebuild'],
  control: ['job', 'refresh', 'survey', 'compare', 'stream', 'rebuild', 'bookkeeping'],
};

function layerRule(folder, part) {
  const barred = FOLDERS.filter((other) => other !== folder && !LAYERS[folder].includes(other));
  const patterns = [
    {
      // `../config` alone is an adapter's own file, since src/config has no index.
      regex: `^(\\.\\./)+(?!config$)(${barred.join('|')})(/|$)`,
      message: `src/${folder} may import only: ${LAYERS[folder].join(', ') || 'itself'}.`,
      // Workflows need the types of their activities, which leave nothing in the bundle.
      allowTypeImports: folder === 'workflows',
    },
  ];
  if (BARRED_PACKAGES[folder]) {
    patterns.push({ group: BARRED_PACKAGES[folder], message: 'Use an adapter.' });
  }
  if (part) {
    const allowed = [part, ...SYNC_LAYERS[part]];
    patterns.push({
      regex: `^\\.\\./(?!(\\.\\.|${allowed.join('|')})(/|$))`,
      message: `src/sync/${part} may import only: ${allowed.join(', ')}.`,
      allowTypeImports: true,
    });
  }
  return {
    files: [`src/${part ? `${folder}/${part}` : folder}/**/*.ts`],
    rules: { '@typescript-eslint/no-restricted-imports': ['error', { patterns }] },
  };
}

module.exports = tseslint.config(
  { ignores: ['dist', 'coverage', '**/node_modules', '**/.keelsync'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.js', '**/*.cjs'], rules: { '@typescript-eslint/no-require-imports': 'off' } },
  {
    files: ['src/**/*.ts'],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: __dirname } },
    rules: {
      '@typescript-eslint/await-thenable': 'error',
      '@typescript-eslint/consistent-type-imports': ['error', { disallowTypeAnnotations: false }],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  ...Object.keys(LAYERS).map((folder) => layerRule(folder)),
  ...Object.keys(SYNC_LAYERS).map((part) => layerRule('sync', part)),
  {
    files: ['src/sync/*.ts'],
    rules: {
      'no-restricted-syntax': [
        'error',
        { selector: 'Program', message: 'Put this file into a folder of src/sync.' },
      ],
    },
  },
  { files: ['src/dashboard/public/**/*.js'], languageOptions: { globals: globals.browser } },
  {
    files: ['test/**', 'bench/**'],
    languageOptions: { globals: globals.jest },
    rules: { '@typescript-eslint/no-explicit-any': 'off' },
  },
);
