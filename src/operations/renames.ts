import { withSource } from '../connectors/open';
import type { AdapterContext } from '../model/context';
import { KeelsyncError } from '../model/errors';
import type { Db } from '../state/store';
import { recordedTargets } from '../state/targets';
import type { Step } from './plan';

const TIMEOUT_MS = 30_000;

/** A renamed table would get new ids, while the documents under its old ids stay. */
export async function refuseRenames(
  db: Db,
  steps: Step[],
  context: Pick<AdapterContext, 'installation' | 'log'>,
): Promise<void> {
  for (const { name, next, previous, retires } of steps) {
    if (!next || !previous || retires.length === 0) continue;
    const leaving = (await recordedTargets(db, previous.id)).filter(
      (target) => target.origin !== undefined && retires.includes(target.name),
    );
    if (leaving.length === 0) continue;
    const opened = {
      ...context,
      connectorId: next.id,
      baseDir: next.baseDir,
      signal: AbortSignal.timeout(TIMEOUT_MS),
    };
    // The check has said its word on a source that cannot be reached from here.
    const targets = await withSource(next.config, opened, (source) => source.targets()).catch(
      () => [],
    );
    for (const old of leaving) {
      const renamed = targets.find(({ origin }) => origin === old.origin);
      if (!renamed || renamed.ids.prefix === old.ids.prefix) continue;
      throw new KeelsyncError('config', {
        code: 'TABLE_RENAMED',
        message: `${name}: ${renamed.name} is ${old.name} under a new name, so each of its rows would be indexed twice`,
        remedy: `Give it idPrefix: ${JSON.stringify(old.ids.prefix)}, which keeps its ids. For new ids, apply once without the table, and delete its old documents.`,
      });
    }
  }
}
