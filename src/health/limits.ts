const HOUR_MS = 3_600_000;
const MIB = 2 ** 20;

/** The same figures are in monitoring/alerts.yaml. */
export const LIMITS = {
  successMs: 24 * HOUR_MS,
  scheduleGraceMs: HOUR_MS,
  deletionFactor: 10,
  leastDeletionBaseline: 10,
  baselineAgeMs: 24 * HOUR_MS,
  walBytes: 256 * MIB,
  walGrowthBytes: 16 * MIB,
  streamSilenceMs: 120_000,
};
