import { once } from 'node:events';
import { readFileSync, rmSync } from 'node:fs';
import { connect, type AddressInfo } from 'node:net';
import { pipeline } from 'node:stream';
import { createServer, type Server } from 'node:tls';
import { issueCertificates } from '../../sinks/certificates';
import { servers } from '../../support/servers';
import { useGraph } from './graph';

const graph = useGraph();
const { folder, ca, cert, key } = issueCertificates();
let gate: Server;
let url: string;

// The test server speaks plain Bolt, so a gate that demands a client certificate stands before it.
beforeAll(async () => {
  const { hostname, port } = new URL(servers.neo4jUrl);
  const pems = { ca: readFileSync(ca), cert: readFileSync(cert), key: readFileSync(key) };
  gate = createServer({ ...pems, requestCert: true }, (client) =>
    pipeline(client, connect(Number(port), hostname), client, () => {}),
  );
  await once(gate.listen(0, '127.0.0.1'), 'listening');
  url = `bolt+s://127.0.0.1:${(gate.address() as AddressInfo).port}`;
});
afterAll(() => {
  gate.close();
  rmSync(folder, { recursive: true });
});

test('a private authority and a client certificate work, as files or as text', async () => {
  await graph.run("CREATE (:Own {sku: 'a'})");
  const tls = { ca: readFileSync(ca, 'utf8'), cert, key };
  expect(await (await graph.open({ key: 'sku' }, { url, tls })).keys()).toEqual(['a']);
});

test('a server from an unknown authority is refused, with the setting to change', async () => {
  await expect(graph.source([{}], { url, tls: { cert, key } }).identity()).rejects.toMatchObject({
    message: expect.stringContaining('certificate'),
    remedy: expect.stringContaining('source.tls.ca'),
  });
});

test('a certificate without its key is a config error', () => {
  expect(() => graph.source([{}], { url, tls: { cert } })).toThrow('only one of cert and key');
});
