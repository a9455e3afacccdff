import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer as createTlsServer } from 'node:tls';
import { promisify } from 'node:util';
import { s3Source } from '../../../src/sources/s3/config';
import { issueCertificates } from '../../sinks/certificates';
import { servers } from '../../support/servers';
import { BIN } from '../../support/worker-process';
import { LIST, refusal, useSources } from './harness';

const { bucket, proxy, open, putAll } = useSources();
const home = mkdtempSync(join(tmpdir(), 'keelsync-aws-'));
afterAll(() => rmSync(home, { recursive: true }));

/** Previews in a process that has only this environment, since the SDK caches what it finds. */
async function preview(env: object, auth?: object, settings: object = {}) {
  await putAll('a.txt');
  const source = { ...bucket.source, auth, ...settings };
  const sink = { kind: 'opensearch', url: servers.opensearchUrl, index: bucket.name };
  writeFileSync(
    join(home, 'keelsync.yaml'),
    JSON.stringify({ connectors: { docs: { source, sink, schedule: '1h' } } }),
  );
  const { stdout, stderr } = await promisify(execFile)(
    process.execPath,
    [BIN, 'preview', 'docs', '--json'],
    {
      cwd: home,
      env: { HOME: home, AWS_EC2_METADATA_DISABLED: 'true', ...env },
    },
  ).catch((failure) => failure);
  return stderr + stdout;
}

const INDEXED = /^\{\s*"documents":.*"text": ?"a\.txt"/s;

describe('without keys in the config, the credentials come from', () => {
  test('the environment', async () => {
    const { accessKeyId, secretAccessKey } = bucket.source.auth;
    expect(
      await preview({ AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey }),
    ).toMatch(INDEXED);
  });

  test('a profile', async () => {
    const { accessKeyId, secretAccessKey } = bucket.source.auth;
    const file = join(home, 'credentials');
    writeFileSync(
      file,
      `[docs]\naws_access_key_id=${accessKeyId}\naws_secret_access_key=${secretAccessKey}\n`,
    );
    expect(await preview({ AWS_SHARED_CREDENTIALS_FILE: file, AWS_PROFILE: 'docs' })).toMatch(
      INDEXED,
    );
  });

  test("a container's or an instance's role", async () => {
    const { accessKeyId: AccessKeyId, secretAccessKey: SecretAccessKey } = bucket.source.auth;
    const role = {
      AccessKeyId,
      SecretAccessKey,
      Token: '',
      Expiration: new Date(Date.now() + 3.6e6),
    };
    const server = createServer(({ url }, reply) =>
      reply.end(url!.endsWith('/reader') ? JSON.stringify(role) : 'reader'),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    try {
      expect(await preview({ AWS_CONTAINER_CREDENTIALS_FULL_URI: `${url}/reader` })).toMatch(
        INDEXED,
      );
      expect(
        await preview({
          AWS_EC2_METADATA_SERVICE_ENDPOINT: url,
          AWS_EC2_METADATA_DISABLED: 'false',
        }),
      ).toMatch(INDEXED);
    } finally {
      server.close();
    }
  });

  test('nowhere, and the error says what to set', async () => {
    expect(await preview({})).toMatch(/S3_NO_CREDENTIALS.*source\.auth\.accessKeyId/s);
  });
});

test("keys that are wrong, empty or half given never fall back to the worker's own", async () => {
  const { accessKeyId, secretAccessKey } = bucket.source.auth;
  const own = { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey };
  const auth = { type: 'sigv4', accessKeyId: '${KEY}', secretAccessKey: '${SECRET}' };
  const wrong = await preview({ ...own, KEY: accessKeyId, SECRET: 'not-the-secret' }, auth);
  expect(wrong).toContain('S3_UNAUTHORIZED');
  expect(wrong).not.toContain('not-the-secret');
  expect(await preview({ ...own, KEY: '', SECRET: '' }, auth)).toMatch(/"S3_[A-Z]+"/);
  expect(() => s3Source.parse({ ...bucket.source, auth: { type: 'sigv4', accessKeyId } })).toThrow(
    'set both',
  );
});

test('the region that the server names is used from then on', async () => {
  await putAll('a.txt');
  const { region } = bucket.source.auth;
  const moved = refusal(301, 'PermanentRedirect');
  const redirect = proxy.fail(({ headers }) => headers.authorization!.includes('/ap-south-1/'), {
    ...moved,
    headers: { ...moved.headers, 'x-amz-bucket-region': region },
  });
  const { keys, read } = await open({ auth: { ...bucket.source.auth, region: 'ap-south-1' } });
  expect(await keys()).toEqual(['a.txt']);
  expect(await read('a.txt')).toMatchObject([{ status: 'found' }]);
  expect(redirect.hits).toBe(1);
  expect(proxy.requests.filter(({ path }) => LIST.test(`GET ${path}`))).toHaveLength(2);
});

test('a private authority and a client certificate work, and an unknown authority is refused', async () => {
  await putAll('a.txt');
  const { folder, ...tls } = issueCertificates();
  const { hostname, port } = new URL(bucket.source.endpoint);
  const pems = {
    ca: readFileSync(tls.ca),
    cert: readFileSync(tls.cert),
    key: readFileSync(tls.key),
  };
  const gate = createTlsServer({ ...pems, requestCert: true }, (client) =>
    pipeline(client, connect(Number(port), hostname), client, () => {}),
  );
  await once(gate.listen(0, '127.0.0.1'), 'listening');
  const endpoint = `https://127.0.0.1:${(gate.address() as AddressInfo).port}`;
  try {
    expect(await (await open({ endpoint, tls })).keys()).toEqual(['a.txt']);
    expect(await preview({}, bucket.source.auth, { endpoint })).toMatch(/S3_TLS.*source\.tls\.ca/s);
  } finally {
    gate.close();
    rmSync(folder, { recursive: true });
  }
});
