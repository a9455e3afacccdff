import { readFileSync, rmSync } from 'node:fs';
import { issueCertificates } from '../../sinks/certificates';
import { startPrivatePostgres, type PrivatePostgres } from '../../support/private-postgres';
import { allFindings, mirror, useBench, type Options } from './harness';

const { folder, ca, cert, key } = issueCertificates();
let server: PrivatePostgres;

beforeAll(async () => {
  server = await startPrivatePostgres({
    settings: { ssl: 'on', ssl_ca_file: 'ca.crt' },
    files: {
      'ca.crt': readFileSync(ca),
      'server.crt': readFileSync(cert),
      'server.key': readFileSync(key),
      'pg_hba.conf': [
        'host all postgres 127.0.0.1/32 trust',
        'hostssl all node 127.0.0.1/32 cert',
        'hostssl all sync 127.0.0.1/32 scram-sha-256',
      ].join('\n'),
    },
  });
});
afterAll(async () => {
  await server.close();
  rmSync(folder, { recursive: true });
});

const bench = useBench(() => server.url);

beforeEach(() =>
  bench.query(`
    DROP ROLE IF EXISTS node, sync; CREATE TABLE t (id int PRIMARY KEY);
    CREATE ROLE node LOGIN SUPERUSER; CREATE ROLE sync LOGIN SUPERUSER PASSWORD 'p@ss/word'`),
);

const SYNC = { username: 'sync', password: 'p%40ss%2Fword' };

function open(change: Partial<URL>, tls?: Options['tls']) {
  const url = Object.assign(new URL(bench.url), change).href;
  return bench.open(['t'], { url, tls, context: { baseDir: folder } });
}

test.each<[string, Partial<URL>, Options['tls']]>([
  ['a private CA and a password', SYNC, { ca: 'ca.pem' }],
  ['a client certificate', { username: 'node' }, { ca, cert, key }],
  ['sslmode=require', { ...SYNC, search: 'sslmode=require' }, undefined],
  ['sslrootcert', { ...SYNC, search: `sslmode=verify-full&sslrootcert=${ca}` }, undefined],
])('reads and the stream work over TLS with %s', async (_name, url, tls) => {
  const opened = open(url, tls);
  expect(await allFindings(opened)).toEqual([]);
  const copy = await mirror(opened);
  await bench.query('INSERT INTO t VALUES (1)');
  await copy.catchUp();
  expect(copy.documents()).toEqual({ 1: { id: 1 } });
});

test.each<[string, Partial<URL>, Options['tls'], string]>([
  ['an unknown CA', { ...SYNC, search: 'sslmode=verify-full' }, undefined, 'POSTGRES_TLS'],
  ['a name that the certificate lacks', { ...SYNC, hostname: 'localhost' }, { ca }, 'POSTGRES_TLS'],
  ['no TLS', SYNC, undefined, 'POSTGRES_AUTH'],
  ['a wrong password', { ...SYNC, password: 'mistaken' }, { ca }, 'POSTGRES_AUTH'],
  ['no password', { username: 'sync' }, { ca }, 'POSTGRES_AUTH'],
])("%s is the operator's to mend", async (_name, url, tls, code) => {
  await expect(open(url, tls).source.check()).rejects.toMatchObject({ blame: 'operator', code });
});
