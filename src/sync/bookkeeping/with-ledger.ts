// A scan's bookkeeping. The ledger says what was written, so that a listing shows what has changed.

import { markAllDirty, markDirty } from '../../state/ledger';
import { forgetIds } from '../../state/targets';
import { againstBoth, againstLedger } from '../compare/against-ledger';
import { fenced, keyOf } from '../job/job';
import { fromLedger } from '../rebuild/from-ledger';
import { adoptDocuments } from '../scan/adopt';
import { updateLedger } from '../scan/ledger-entries';
import { requireSourceOfRun } from '../scan/same-source';
import type { Bookkeeping, ControlRules, Reference, SurveyRules, WriteRecords } from './contract';

const writes: WriteRecords = {
  wantsEntries: true,
  // A dirty row vouches for nothing, so a crash before the commit is noticed by the next scan.
  beforeWrite: (job, target, items, { stamp }) =>
    fenced(job, (tx) => markDirty(tx, keyOf(job, target), items, stamp)),
  async afterLateWrite(job, target, items, { stamp }) {
    await markDirty(job.store, keyOf(job, target), items, stamp + 1n);
    return true;
  },
  record: updateLedger,
  requireSameSource: requireSourceOfRun,
};

const survey: SurveyRules = {
  coverage: () => Promise.resolve(new Map()),
  receipt: async ({ sink }, target) => (await sink.receipt?.(target)) ?? 0,
  lightRepair: (movement) =>
    movement === 'layout' || movement === 'fingerprint' ? { needsBootstrap: true } : null,
  clearsAfter: ['new', 'generation', 'ids'],
  async findLeftovers(job, target) {
    await adoptDocuments(job, target);
    return {};
  },
  distrust: (tx, job, target, sameIds) =>
    sameIds ? markAllDirty(tx, keyOf(job, target)) : forgetIds(tx, keyOf(job, target)),
  beforeWork: () => Promise.resolve(),
  keptConditions: ['misfit', 'advice'],
  owedOnReturn: null,
};

const control: ControlRules = {
  keepsCursor: false,
  refusal: (name, workflow) =>
    workflow === 'bootstrap' || workflow === 'catchUp'
      ? { message: 'it scans, so it has no stream', remedy: `Use keelsync sync ${name}.` }
      : null,
  // Any sync writes a target whole, so no run has to wait for a particular one.
  owesBootstrap: () => false,
  prepare: () => Promise.resolve('ready'),
  surveysEachRun: true,
};

const reference: Reference = {
  name: 'ledger',
  ...againstLedger,
  awaitCurrent: () => Promise.resolve(),
  looks: 1,
  // A scan deletes only what its ledger knows, and an item may go before the first one lists it.
  afterReconcile: adoptDocuments,
};

export const withLedger: Bookkeeping = {
  writes,
  survey,
  control,
  reference,
  deepReference: { ...reference, ...againstBoth, name: 'source' },
  filler: fromLedger,
};
