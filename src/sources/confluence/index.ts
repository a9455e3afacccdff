// The Confluence source: pages, blog posts and attachments, from Cloud or Data Center.

import { type ConfluenceSourceConfig, marksRestricted } from './config';
import type { AdapterContext } from '../../model/context';
import { hashOf } from '../../model/digest';
import { type Finding, hasCode } from '../../model/errors';
import type { Source } from '../../model/source';
import { listWiki } from './list';
import { readWiki } from './read';
import { readerOf } from './readers';
import { openWiki, type Wiki } from './wiki';

/** The most bodies that one search returns. */
const BATCH_SIZE = 50;

async function permissionFindings(wiki: Wiki): Promise<Finding[]> {
  const { permissions } = await wiki.edition();
  const findings: Finding[] = [];
  for (const space of await wiki.spaces({ fresh: false })) {
    await permissions.viewers(space).catch((error: unknown) => {
      if (!hasCode(error, 'HTTP_NOT_FOUND', 'HTTP_FORBIDDEN')) throw error;
      findings.push({
        level: 'error',
        code: 'PERMISSIONS_UNREADABLE',
        message: `the permissions of the space "${space.key}" cannot be read: ${error.message}`,
        remedy: 'Make the account an administrator of the space. Data Center must be 9.1 or later.',
      });
    });
  }
  return findings;
}

async function checkWiki(wiki: Wiki): Promise<Finding[]> {
  await wiki.identity();
  const findings: Finding[] = (await wiki.spaces({ fresh: true }))
    .filter(({ archived }) => archived)
    .map(({ key }) => ({
      level: 'warning',
      code: 'CONFLUENCE_SPACE_ARCHIVED',
      message: `the space "${key}" is archived: its pages stay indexed, but searches may omit it, which slows the listing and hides attachments`,
      remedy: 'Restore the space, or take it out of source.spaces.',
    }));
  if (wiki.config.access === true) findings.push(...(await permissionFindings(wiki)));
  // The first page of a listing uses the permissions that a sync needs.
  const listing = listWiki(wiki);
  await listing.next();
  await listing.return(undefined);
  return findings;
}

export function openConfluenceSource(
  config: ConfluenceSourceConfig,
  context: AdapterContext,
): Source {
  const wiki = openWiki(config, context);
  const name = context.connectorId;
  const fingerprint = hashOf(JSON.stringify([wiki.siteUrl, marksRestricted(config)]));
  return {
    yields: 'documents',
    batchSize: BATCH_SIZE,
    check: () => checkWiki(wiki),
    targets: async () => [{ name, ids: { prefix: name, parts: 1 }, fingerprint, fields: {} }],
    identity: wiki.identity,
    list: (_target, { after }) => listWiki(wiki, after),
    read: (_target, requests) => readWiki(wiki, requests),
    readerOf: (user, groups) => readerOf(wiki, context, user, groups),
    close: () => wiki.http.close(),
  };
}
