import { execFileSync } from 'node:child_process';
import { z } from 'zod';
import type { AuthConfig } from '../../src/settings/shapes';
import { redact } from '../../src/logging/secrets';
import { json, type Site } from '../support/site-server';
import { clientFor, newSite, problem } from './harness';

let site: Site;
let other: Site;
beforeEach(async () => {
  [site, other] = [await newSite(), await newSite()];
  site.set('/data', json({}));
  other.set('/data', json({}));
});

test.each<[AuthConfig, object]>([
  [{ type: 'basic', user: 'zoë', password: 'a:b' }, { authorization: 'Basic em/DqzphOmI=' }],
  [{ type: 'bearer', token: 'from-a-file\n' }, { authorization: 'Bearer from-a-file' }],
  [{ type: 'apiKey', key: 'k' }, { authorization: 'ApiKey k' }],
  [{ type: 'apiKey', key: 'k', header: 'X-Api-Key' }, { 'x-api-key': 'k' }],
])('sends %j', async (auth, headers) => {
  const { http, at } = clientFor(site, { auth });
  await http.request(at('/data'));
  expect(site.requests[0].headers).toMatchObject(headers);
});

test('a token with a line break inside is a config error that does not show it', async () => {
  const { http, at } = clientFor(site, { auth: { type: 'bearer', token: 'first\nhalf' } });
  const error = await http.request(at('/data')).catch((thrown) => thrown);
  expect(error).toMatchObject({ ...problem('HTTP_HEADER_INVALID'), blame: 'config' });
  expect(error.message).not.toContain('half');
  expect(site.requests).toEqual([]);
});

describe('another origin', () => {
  const config = {
    auth: { type: 'bearer', token: 'secret' },
    headers: { Cookie: 'id=secret' },
  } as const;

  test('is not asked by default, whether a link or a redirect names it', async () => {
    site.redirect('/away', `${other.url}/data`);
    const { http, at } = clientFor(site, config);
    for (const url of [at('/away'), new URL(`${other.url}/data`)]) {
      await expect(http.request(url)).rejects.toMatchObject(problem('HTTP_OTHER_ORIGIN'));
    }
    expect(other.requests).toEqual([]);
  });

  test('gets neither auth nor headers where it may be asked', async () => {
    site.redirect('/away', `${other.url}/data`);
    const { http, at } = clientFor(site, config);
    expect((await http.request(at('/away'), { redirects: 'any' })).status).toBe(200);
    expect(site.requests[0].headers).toMatchObject({
      authorization: 'Bearer secret',
      cookie: 'id=secret',
    });
    expect(other.requests).toHaveLength(1);
    expect(JSON.stringify(other.requests)).not.toContain('secret');
  });
});

describe('OAuth client credentials', () => {
  let granted: number;
  let lifetime: number;
  const open = (clientSecret = 'right') =>
    clientFor(site, {
      auth: {
        type: 'oauth2',
        tokenUrl: `${other.url}/token`,
        clientId: 'id',
        clientSecret,
        scope: 'read all',
      },
    });
  const grant = () => json({ access_token: `granted-${++granted}`, expires_in: lifetime });

  beforeEach(() => {
    [granted, lifetime] = [0, 3600];
    other.set('/token', ({ headers }) =>
      headers.authorization === `Basic ${btoa('id:right')}`
        ? grant()
        : json({ error: 'invalid_client' }, 401),
    );
    site.set('/data', ({ headers }) =>
      json({}, headers.authorization === `Bearer granted-${granted}` ? 200 : 401),
    );
  });

  test('one token serves concurrent requests, and is kept out of messages', async () => {
    const { http, at } = open();
    await Promise.all([1, 2, 3].map(() => http.json(at('/data'), z.object({}))));
    expect(other.requests.map(({ body }) => body)).toEqual([
      'grant_type=client_credentials&scope=read+all',
    ]);
    expect(redact('sent granted-1')).toBe('sent ***');
  });

  test('a token is replaced when it runs out, and when it is revoked', async () => {
    lifetime = 0;
    const { http, at } = open();
    await http.request(at('/data'));
    lifetime = 3600;
    await http.request(at('/data'));
    granted++;
    await http.request(at('/data'));
    expect(site.requests.map(({ status }) => status)).toEqual([200, 200, 401, 200]);
    expect(other.requests).toHaveLength(3);
  });

  test('a server that wants the secret in the form gets it there', async () => {
    other.set('/token', ({ body }) =>
      body.includes('client_secret=right') ? grant() : json({}, 400),
    );
    const { http, at } = open();
    expect((await http.request(at('/data'))).status).toBe(200);
  });

  test('a wrong secret fails with the reason of the server', async () => {
    const { http, at } = open('wrong');
    await expect(http.request(at('/data'))).rejects.toMatchObject(
      problem('OAUTH_REFUSED', /invalid_client/),
    );
    expect(site.requests).toEqual([]);
  });
});

describe('TLS', () => {
  let pem: { key: string; cert: string };
  beforeAll(() => {
    const command =
      'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1';
    const output = execFileSync('openssl', command.split(' '), { stdio: 'pipe' }).toString();
    const [key, cert] = output.split(/(?=-----BEGIN)/);
    pem = { key, cert };
  });

  test('a private authority is trusted only when it is configured', async () => {
    const secure = await newSite(pem);
    secure.set('/data', json({}));
    const { http, at } = clientFor(secure);
    await expect(http.request(at('/data'))).rejects.toMatchObject(problem('HTTP_TLS'));
    const trusting = clientFor(secure, { tls: { ca: pem.cert } });
    expect((await trusting.http.request(at('/data'))).status).toBe(200);
  });

  test('the client certificate is shown to the configured origin only', async () => {
    const mutual = { ...pem, ca: pem.cert, requestCert: true };
    const [own, foreign] = [await newSite(mutual), await newSite(mutual)];
    own.redirect('/away', `${foreign.url}/data`);
    const { http, at } = clientFor(own, { tls: { ...pem, ca: pem.cert } });
    await expect(http.request(at('/away'), { redirects: 'any' })).rejects.toThrow(foreign.url);
    expect([own.requests.length, foreign.requests.length]).toEqual([1, 0]);
  });

  test('a key that is not PEM is blamed on the setting, not on the network', async () => {
    const secure = await newSite(pem);
    const asking = async () => {
      const { http, at } = clientFor(secure, {
        tls: { cert: pem.cert, key: '-----BEGIN nothing' },
      });
      await http.request(at('/data'));
    };
    await expect(asking()).rejects.toMatchObject(problem('HTTP_TLS'));
  });
});
