import { parentPort } from 'node:worker_threads';
import { messageOf } from '../../model/errors';
import { extract } from '../extract';
import type { Job } from '../formats/job';
import type { ParserReply } from './parser-main';

const reply = (message: ParserReply): void => parentPort?.postMessage(message);

parentPort?.on('message', (job: Job) => {
  // A Buffer crosses threads as a plain Uint8Array.
  const bytes = Buffer.from(job.bytes.buffer, job.bytes.byteOffset, job.bytes.byteLength);
  extract({ ...job, bytes }).then(reply, (error: unknown) =>
    reply({ status: 'unavailable', cause: messageOf(error) }),
  );
});

parentPort?.postMessage('ready');
