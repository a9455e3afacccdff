// Makes a few documents from a config that need not be applied, and writes nothing anywhere.

import { isSafeNumber, LosslessNumber, parse } from 'lossless-json';
import type { LoadedConfig } from '../config/load';
import { NO_CACHE, withAdapters } from '../connectors/open';
import type { Log } from '../model/context';
import { type Finding, KeelsyncError, problemOf } from '../model/errors';
import { encodeId } from '../model/ids';
import type { Finished } from '../model/pipeline';
import type { ReadResult, RecordContent } from '../model/source';
import { withRule } from '../model/stored-rule';
import type { Key, Target } from '../model/target';
import { type Adapters, resolveTargets } from '../sync/job/adapters';
import { chooseTarget, namedRef, type Naming } from '../sync/job/named-item';
import { rulingOf } from '../sync/refresh/rules';
import { forConnector } from './refusal';

export interface PreviewRequest extends Partial<Naming> {
  /** For each target. */
  limit: number;
}

export interface Preview {
  documents: { id: string; target: string; document: unknown; routing?: string }[];
  /** Items that give no document. */
  failures: { id: string; target: string; reason: string }[];
  targets: { target: string; index?: string; mapping?: object; query?: string }[];
  /** Such as an index that the query lacks. */
  warnings: Finding[];
}

/** A crawl lists only its starting points, so the links of the items that are read lead to more. */
async function firstKeys({ source }: Adapters, target: Target, limit: number): Promise<Set<Key>> {
  const keys = new Set<Key>();
  for await (const { items } of source.list(target, { versions: false })) {
    for (const { key, excluded } of items) if (!excluded && keys.size < limit) keys.add(key);
    if (keys.size === limit) break;
  }
  return keys;
}

async function renderContent(
  { pipeline }: Adapters,
  target: Target,
  answer: ReadResult & { status: 'found' },
): Promise<{ json: string } | { reason: string }> {
  const steps = await pipeline.stepsFor(target);
  if (!steps) return answer.content as RecordContent;
  const projection = await steps.project(answer.content, answer.key);
  return projection.status === 'failed'
    ? projection
    : ((await steps.finish([projection.draft], { fresh: false }))[0] as Finished);
}

async function render(
  adapters: Adapters,
  target: Target,
  answer: ReadResult & { status: 'found' },
): Promise<{ json: string } | { reason: string }> {
  const ruling = rulingOf(target.access, answer);
  if ('failure' in ruling) return { reason: ruling.failure };
  const made = await renderContent(adapters, target, answer);
  return 'json' in made && ruling.rule ? { json: withRule(made.json, ruling.rule) } : made;
}

const exactly = (digits: string): unknown =>
  isSafeNumber(digits) ? Number(digits) : new LosslessNumber(digits);

async function addDocuments(
  preview: Preview,
  adapters: Adapters,
  target: Target,
  { key: parts, limit }: PreviewRequest,
): Promise<void> {
  const { source } = adapters;
  const keys = parts
    ? new Set([namedRef(target, parts).key])
    : await firstKeys(adapters, target, limit);
  for (const key of keys) {
    const [answer] = await source.read(target, [{ key }]);
    for (const link of parts ? [] : (answer?.links ?? [])) if (keys.size < limit) keys.add(link);
    const of = { id: encodeId(target.ids, key), target: target.name };
    if (answer?.status !== 'found') {
      const said = answer && 'reason' in answer ? answer.reason : undefined;
      preview.failures.push({
        ...of,
        reason:
          said ??
          (await source.whyExcluded?.(target, key))?.reason ??
          'the source has no such item',
      });
      continue;
    }
    const made = await render(adapters, target, answer);
    const routing = 'routing' in answer.content ? answer.content.routing : undefined;
    if ('reason' in made) preview.failures.push({ ...of, reason: made.reason });
    else
      preview.documents.push({
        ...of,
        routing,
        document: parse(made.json, null, {
          parseNumber: exactly,
          onDuplicateKey: ({ newValue }) => newValue,
        }),
      });
  }
}

async function previewWith(adapters: Adapters, request: PreviewRequest): Promise<Preview> {
  const { source, sink } = adapters;
  const all = await resolveTargets(adapters, request.target ? [request.target] : undefined);
  const named = request.target ?? request.key;
  const targets = named
    ? [chooseTarget(all.length > 0 ? all : await source.targets(), request.target)]
    : all.map(({ name }) => chooseTarget(all, name));
  const warnings = (await source.check()).filter(({ level }) => level === 'warning');
  const preview: Preview = { documents: [], failures: [], targets: [], warnings };
  for (const target of targets) {
    await addDocuments(preview, adapters, target, request);
    // Some mappings depend on the cluster's version, and documents can be previewed without one.
    const storage = await sink
      .describe?.(target)
      .catch((error: unknown) => void warnings.push({ level: 'warning', ...problemOf(error) }));
    preview.targets.push({
      target: target.name,
      index: storage?.index,
      mapping: storage?.mappings,
      query: await source.queryOf?.(target),
    });
  }
  return preview;
}

export function previewOf(
  { config, baseDir }: LoadedConfig,
  name: string,
  request: PreviewRequest,
  log: Log,
): Promise<Preview> {
  return forConnector(name, () => {
    const connector = Object.hasOwn(config.connectors, name) ? config.connectors[name] : undefined;
    if (!connector) {
      const remedy = `Choose one of: ${Object.keys(config.connectors).join(', ')}.`;
      throw new KeelsyncError('config', {
        code: 'UNKNOWN_CONNECTOR',
        message: 'the config has no connector of this name',
        remedy,
      });
    }
    const context = {
      connectorId: connector.id ?? name,
      installation: null,
      baseDir,
      log,
      signal: new AbortController().signal,
    };
    return withAdapters(connector, context, NO_CACHE, (adapters) => previewWith(adapters, request));
  });
}
