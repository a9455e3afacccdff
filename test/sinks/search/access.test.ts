import { createHash, createHmac } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { type AddressInfo, connect } from 'node:net';
import { createServer } from 'node:tls';
import { inspect } from 'node:util';
import type { Sink } from '../../../src/model/sink';
import { type ProxyRequest, startHttpProxy } from '../../support/fault-proxy';
import { servers } from '../../support/servers';
import { issueCertificates } from '../certificates';
import { at, codes, idOf, listed, put, puts, remove, statuses, write } from '../fixtures';
import { freePort } from '../redis/private-redis';
import { orders, SEARCH_KINDS, useSearch } from './cluster';

const { folder, ...certificates } = issueCertificates();
afterAll(() => rmSync(folder, { recursive: true }));

/** Makes every kind of request that a connector does, a rebuild included. */
async function exercise(sink: Sink) {
  expect(await sink.check([orders])).toEqual([]);
  await sink.prepare([orders]);
  const writes = [...puts(orders, 3), put(orders, 'é', '{"text":"😀"}')];
  expect(new Set(statuses(await write(sink, orders, writes, at(1))))).toEqual(new Set(['created']));
  expect(statuses(await write(sink, orders, [remove(orders, 0)], at(2)))).toEqual(['deleted']);
  expect(await listed(sink, orders)).toHaveLength(3);
  expect(await sink.fetch(orders, [idOf(orders, 1)], { bodies: true })).toHaveLength(1);
  expect((await sink.digests!(orders, { hashes: true })).digests).toHaveLength(3);
  const rebuilder = sink.rebuilder!;
  const { plan } = await rebuilder.plan([orders], [orders]);
  await rebuilder.create(plan, [orders]);
  await rebuilder.swap(plan);
  await rebuilder.finish(plan);
  await sink.release([orders]);
}

const SMALL_PAGES = { settings: { max_result_window: 2 } };

describe.each(SEARCH_KINDS)('reaching %s', (kind) => {
  const search = useSearch(kind);

  /** Ends TLS in front of the real server, and asks for a client certificate. */
  async function tlsPort() {
    const [ca, cert, key] = Object.values(certificates).map((path) => readFileSync(path));
    const { hostname, port } = new URL(search.url());
    const server = createServer({ ca, cert, key, requestCert: true }, (client) => {
      const backend = connect(Number(port), hostname);
      client.on('error', () => {}).on('close', () => backend.destroy());
      backend.on('error', () => client.destroy());
      client.pipe(backend).pipe(client);
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    search.defer(() => server.close());
    return (server.address() as AddressInfo).port;
  }

  test('a private CA is trusted only when it is given', async () => {
    const url = `https://127.0.0.1:${await tlsPort()}`;
    expect(await (await search.open({ url })).check([orders])).toMatchObject([
      { code: 'SINK_UNREACHABLE', remedy: expect.stringContaining('tls.ca') },
    ]);
    const tls = { ...certificates, ca: readFileSync(certificates.ca, 'utf8') };
    const sink = await search.prepared({ url, tls });
    expect(statuses(await write(sink, orders, [put(orders, 1)], at(1)))).toEqual(['created']);
  });

  test('a server that is down is one finding, without the password', async () => {
    const address = `127.0.0.1:${await freePort()}`;
    const sink = await search.open({ url: `http://sync:hunter2@${address}` });
    expect(await sink.check([orders, { ...orders, index: 'another' }])).toMatchObject([
      { code: 'SINK_UNREACHABLE', message: expect.stringContaining(address) },
    ]);
    const error: unknown = await sink.identity(orders).catch((thrown: unknown) => thrown);
    expect(inspect(error, { depth: null })).not.toContain('hunter2');
  });

  test('credentials and the path of the URL go with every request', async () => {
    const proxy = await startHttpProxy(search.url());
    search.defer(() => proxy.close());
    proxy.fail(/./, { status: 401, times: Infinity });
    const url = `${proxy.url.replace('//', '//sync:p%40ss@')}/search/`;
    const cases = [
      [undefined, `Basic ${btoa('sync:p@ss')}`],
      [{ type: 'basic', user: 'a', password: 'b:c' }, `Basic ${btoa('a:b:c')}`],
      [{ type: 'bearer', token: 't0ken' }, 'Bearer t0ken'],
      [{ type: 'apiKey', key: 'k3y' }, 'ApiKey k3y'],
    ] as const;
    for (const [auth, authorization] of cases) {
      const sink = await search.open({ url, auth });
      expect(codes(await sink.check([orders]))).toEqual(['SINK_UNAUTHORIZED']);
      expect(proxy.requests.splice(0)).toMatchObject([
        { path: expect.stringMatching(`^/search/${search.name}`), headers: { authorization } },
      ]);
    }
    const auth = { type: 'bearer', token: 'a\r\nx-added: b' };
    await expect(search.open({ url, auth })).rejects.toMatchObject({ code: 'SINK_CONFIG_INVALID' });
  });

  if (kind === 'elasticsearch') {
    test('a cloud id leads to its deployment', async () => {
      // The id's parts are joined with a dot, so these two make the loopback address.
      const cloudId = `shop:${btoa(`0.0.1:${await tlsPort()}$127$kibana`)}`;
      const sink = await search.prepared({ url: undefined, cloudId, tls: certificates });
      expect(statuses(await write(sink, orders, [put(orders, 1)], at(1)))).toEqual(['created']);
      await expect(search.open({ url: undefined, cloudId: 'shop' })).rejects.toThrow('cloudId');
    });
  }
});

describe('Elasticsearch security', () => {
  const search = useSearch('elasticsearch');

  // The node under test checks credentials, but cannot store users or API keys.
  test.each([
    { type: 'basic', user: 'nobody', password: 'wrong' },
    { type: 'apiKey', key: btoa('unknown:secret') },
  ])('unknown $type credentials are refused by the server', async (auth) => {
    expect(codes(await (await search.open({ auth })).check([orders]))).toEqual([
      'SINK_UNAUTHORIZED',
    ]);
  });

  test('an OpenSearch server is named as the wrong product', async () => {
    const sink = await search.open({ url: servers.opensearchUrl });
    expect(codes(await sink.check([orders]))).toEqual(['SINK_WRONG_PRODUCT']);
  });
});

describe('SigV4', () => {
  const search = useSearch('opensearch');
  const auth = {
    type: 'sigv4',
    region: 'eu-north-1',
    accessKeyId: 'TESTKEY',
    secretAccessKey: 'test-secret',
    sessionToken: 'test-token',
  };
  const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');
  const escape = (text: string) =>
    encodeURIComponent(text).replace(
      /[!'()*]/g,
      (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`,
    );

  /** Computes the signature anew from the request as it arrived. */
  function isSigned({ method, path, headers, body }: ProxyRequest) {
    const [, scope = '', signed = '', signature] =
      /Credential=TESTKEY\/(\d{8}\/eu-north-1\/es\/aws4_request), SignedHeaders=(\S+), Signature=(\w+)/.exec(
        headers.authorization ?? '',
      ) ?? [];
    const url = new URL(path, 'http://127.0.0.1');
    const canonical = [
      method,
      url.pathname.split('/').map(escape).join('/'),
      [...url.searchParams]
        .map((pair) => pair.map(escape).join('='))
        .sort()
        .join('&'),
      ...signed.split(';').map((name) => `${name}:${String(headers[name])}`),
      '',
      signed,
      sha256(body),
    ].join('\n');
    const text = ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(canonical)].join('\n');
    const expected = [...scope.split('/'), text].reduce(
      (key: Buffer, part) => createHmac('sha256', key).update(part).digest(),
      Buffer.from(`AWS4${auth.secretAccessKey}`),
    );
    return (
      signature === expected.toString('hex') && headers['x-amz-security-token'] === 'test-token'
    );
  }

  test('every request bears a valid signature, and a wrong secret is refused', async () => {
    const proxy = await startHttpProxy(search.url());
    search.defer(() => proxy.close());
    const refusals = proxy.fail((request) => !isSigned(request), { status: 403, times: Infinity });
    await exercise(await search.open({ url: proxy.url, auth, ...SMALL_PAGES }));
    expect(refusals.hits).toBe(0);
    const wrong = await search.open({ url: proxy.url, auth: { ...auth, secretAccessKey: 'x' } });
    expect(codes(await wrong.check([orders]))).toEqual(['SINK_FORBIDDEN']);
  });

  test('an abort ends a signed request', async () => {
    const { proxy } = await search.proxied();
    const controller = new AbortController();
    const sink = await search.open({ url: proxy.url, auth }, { signal: controller.signal });
    const held = proxy.hold(/_bulk/);
    const writing = write(sink, orders, [put(orders, 1)], at(1));
    await held.hit;
    controller.abort(new Error('paused'));
    await expect(writing).rejects.toThrow('paused');
  });

  test('half a key and the serverless service are refused', async () => {
    for (const change of [{ secretAccessKey: undefined }, { service: 'aoss' }]) {
      await expect(search.open({ auth: { ...auth, ...change } })).rejects.toMatchObject({
        code: 'SINK_CONFIG_INVALID',
      });
    }
  });
});
