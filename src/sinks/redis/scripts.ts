import { Command } from 'ioredis';
import { z } from 'zod';
import type { Client } from './client';

/**
 * In every script KEYS[1] is the target's marker, a hash of `id`, `installation`, `connector` and
 * `epoch`, and ARGV[1] and ARGV[2] are the caller's installation and connector.
 */
const READ_MARKER = `
local marker = redis.call('HMGET', KEYS[1], 'id', 'installation', 'connector', 'epoch')
local owned = marker[2] == ARGV[1] and marker[3] == ARGV[2]
`;

/**
 * ARGV[3] is the caller's epoch. Epochs are compared as text: Lua's numbers are doubles. A full
 * server lets a script go on once it has deleted, so the HDEL of a field that never exists lets a
 * new writer take over and clear.
 */
const FENCE = `${READ_MARKER}
if not marker[1] then return {'missing'} end
if not owned then return {'claimed', marker[2], marker[3]} end
local epoch = marker[4]
if #ARGV[3] < #epoch or (#ARGV[3] == #epoch and ARGV[3] < epoch) then return {'stale', epoch} end
if ARGV[3] ~= epoch then
  redis.pcall('HDEL', KEYS[1], 'none')
  local reply = redis.pcall('HSET', KEYS[1], 'epoch', ARGV[3])
  if type(reply) == 'table' then return {'refused', reply.err, ''} end
end
`;

const SCRIPTS = {
  /** ARGV[3] is the id for a new marker, ARGV[4] the installation that may be taken over. */
  prepare: `${READ_MARKER}
if not marker[1] then
  redis.call('HSET', KEYS[1], 'id', ARGV[3], 'installation', ARGV[1], 'connector', ARGV[2], 'epoch', '0')
elseif not owned then
  if marker[2] ~= ARGV[4] then return {'claimed', marker[2], marker[3]} end
  redis.call('HSET', KEYS[1], 'installation', ARGV[1], 'connector', ARGV[2])
end
return {'done', ''}`,

  release: `${READ_MARKER}
if owned then redis.call('UNLINK', KEYS[1]) end
return {'done', ''}`,

  /**
   * ARGV[4] has the values of the other KEYS one after another, and ARGV[5] where each ends, as four
   * bytes. An empty value deletes. Answers a letter for each write that was made, and stops at the
   * first that was not. If the first key of many is new, the rest are tried in one command, which
   * changes nothing unless all are new and the account may run it.
   */
  write: `${FENCE}
local letters, call, values, ends, from = {}, redis.pcall, ARGV[4], ARGV[5], 0
local function createRest()
  local pairs, start, unpackEnd, sub = {}, from, struct.unpack, string.sub
  for i = 3, #KEYS do
    local to = unpackEnd('<I4', ends, 4 * i - 7)
    if to == start then return false end
    pairs[2 * i - 5], pairs[2 * i - 4] = KEYS[i], sub(values, start + 1, to)
    start = to
  end
  return call('MSETNX', unpack(pairs)) == 1
end
for i = 2, #KEYS do
  if i == 3 and #KEYS > 100 and letters[1] == 'c' and createRest() then
    return {'done', string.rep('c', #KEYS - 1)}
  end
  local to = struct.unpack('<I4', ends, 4 * i - 7)
  local key, value, reply, letter = KEYS[i], string.sub(values, from + 1, to)
  from = to
  if value == '' then
    reply = call('UNLINK', key)
    letter = reply == 1 and 'd' or 'a'
  else
    reply, letter = call('SET', key, value, 'NX'), 'c'
    if not reply then reply, letter = call('SET', key, value), 'u' end
  end
  if type(reply) == 'table' and reply.err then
    return {'refused', reply.err, table.concat(letters)}
  end
  letters[i - 1] = letter
end
return {'done', table.concat(letters)}`,

  /** KEYS[2] does not exist, so that nothing changes. */
  probe: `
for _, command in ipairs({
  {'HSET', KEYS[1], 'id', ''}, {'HMGET', KEYS[1], 'id'}, {'HDEL', KEYS[1], 'none'},
  {'SET', KEYS[2], ''}, {'UNLINK', KEYS[2]}, {'MGET', KEYS[2]}, {'SCAN', '0'},
}) do
  if redis.acl_check_cmd and not redis.acl_check_cmd(unpack(command)) then
    return {'refused', 'NOPERM for ' .. command[1] .. ' on the keys of the prefix', ''}
  end
end
local reply = redis.pcall('SET', KEYS[2], '', 'XX')
if reply and reply.err then return {'refused', reply.err, ''} end
return {'done', ''}`,
};

const outcome = z.union([
  z.tuple([z.literal('done'), z.string()]),
  z.tuple([z.literal('refused'), z.string(), z.string()]),
  z.tuple([z.literal('stale'), z.string().regex(/^\d+$/)]),
  z.tuple([z.literal('claimed'), z.string(), z.string()]),
  z.tuple([z.literal('missing')]),
]);

export type Outcome = z.output<typeof outcome>;
export type Script = keyof typeof SCRIPTS;

/** The driver would make a buffer for each of a thousand keys. */
function encode(parts: (string | Buffer)[]): Buffer {
  const pieces: Buffer[] = [];
  let text = `*${parts.length}\r\n`;
  for (const part of parts) {
    text += `$${Buffer.byteLength(part)}\r\n`;
    if (typeof part === 'string') text += `${part}\r\n`;
    else {
      pieces.push(Buffer.from(text), part);
      text = '\r\n';
    }
  }
  return Buffer.concat([...pieces, Buffer.from(text)]);
}

/** The text is sent each time. It is small beside a batch, and a failover cannot lose it. */
export async function runScript(
  client: Client,
  script: Script,
  keys: (string | Buffer)[],
  values: (string | Buffer)[],
): Promise<Outcome> {
  const head = [SCRIPTS[script], String(keys.length)];
  // The driver finds the Cluster slot from the first key.
  const command = new Command('eval', [SCRIPTS[script], 1, ...keys.slice(0, 1)], {
    replyEncoding: 'utf8',
  });
  command.toWritable = () => encode(['eval', ...head, ...keys, ...values]);
  return outcome.parse(await client.sendCommand(command));
}
