import type { Output } from './output';

/** Every flag of every command. `program.ts` says which takes which. */
export interface Flags {
  config?: string;
  yes?: boolean;
  wait?: boolean;
  /** In milliseconds. */
  timeout?: number;
  target?: string;
  hold?: string;
  key?: string[];
  as?: string[];
  unfiltered?: boolean;
  all?: boolean;
  fromPgsync?: string;
  limit?: number;
  dryRun?: boolean;
  prune?: boolean;
  skipCheck?: boolean;
  full?: boolean;
  repair?: boolean;
  deep?: boolean;
  retry?: boolean;
  force?: boolean;
  purge?: boolean;
  leaveSlot?: boolean;
  url?: string;
  group?: string;
  probePort?: number;
  probeHost?: string;
  sdkMetrics?: string;
  host?: string;
  port?: number;
}

export interface Invocation {
  /** The command's argument, which is mostly a connector's name. Empty if it was left out. */
  name: string;
  /** The words behind it. */
  rest: string[];
  flags: Flags;
  output: Output;
}
