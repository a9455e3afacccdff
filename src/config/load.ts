// Reads a config file, and reports each fault in it with its line. The schema is put together from
// the descriptors of the sources and sinks.

import { dirname, resolve } from 'node:path';
import { KeelsyncError, type Finding } from '../model/errors';
import type { Fault } from './faults';
import { explainIssues } from './issues';
import { ruleFaults } from './rules';
import { config as configSchema, type Config } from './schema';
import { configWarnings } from './warnings';
import { readYamlFile, type YamlFile } from './yaml-file';

const MAX_FAULTS_SHOWN = 30;

export interface LoadedConfig {
  /** With its references unresolved. */
  config: Config;
  /** The file's folder, absolute. */
  baseDir: string;
  warnings: Finding[];
}

function invalid(yaml: YamlFile, faults: Fault[]): KeelsyncError {
  const lines = faults
    .map(({ path, message }) => `${yaml.locate(path)}: ${message}`)
    .sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));
  const hidden = lines.splice(MAX_FAULTS_SHOWN).length;
  return new KeelsyncError('config', {
    code: faults[0]?.code ?? 'CONFIG_INVALID',
    message: [...lines, ...(hidden > 0 ? [`and ${hidden} more`] : [])].join('\n'),
    remedy: 'Correct the config, then run keelsync check.',
  });
}

/** Throws one error that lists every fault, each with its file and line. Connects to nothing. */
export function loadConfig(file: string): LoadedConfig {
  const yaml = readYamlFile(file);
  const input = yaml.value ?? {};
  const parsed = configSchema.safeParse(input);
  if (!parsed.success) throw invalid(yaml, explainIssues(parsed.error.issues, input));
  const faults = ruleFaults(parsed.data);
  if (faults.length > 0) throw invalid(yaml, faults);
  return {
    config: parsed.data,
    baseDir: dirname(resolve(file)),
    warnings: configWarnings(parsed.data, yaml.locate),
  };
}
