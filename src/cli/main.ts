#!/usr/bin/env node
// The `keelsync` command. This folder parses arguments and prints; the work is in `operations`.

import { CommanderError } from 'commander';
import { KeelsyncError } from '../model/errors';
import { createOutput, failure, type Result } from './output';
import { createProgram } from './program';

function usageError(error: CommanderError): KeelsyncError {
  const bare = error.code === 'commander.help';
  return new KeelsyncError('config', {
    code: 'USAGE',
    message: bare ? 'no command was given' : error.message.replace(/^error: /, ''),
    remedy: 'See keelsync --help, or keelsync COMMAND --help.',
  });
}

async function main(): Promise<void> {
  // Read before parsing, so that a usage error is JSON too.
  const output = createOutput(process.argv.includes('--json'));
  const end = async (result: Result): Promise<never> => {
    await output.finish(result);
    // A driver that is still retrying a dead server would keep the process alive.
    process.exit(result.status);
  };
  process.on('uncaughtException', (error) => void end(failure(error)));

  let result: Result = { status: 0 };
  try {
    await createProgram(output, (outcome) => (result = outcome)).parseAsync();
  } catch (error) {
    if (!(error instanceof CommanderError)) result = failure(error);
    else if (error.exitCode !== 0) result = failure(usageError(error));
  }
  await end(result);
}

void main();
