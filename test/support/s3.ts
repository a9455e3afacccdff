// Buckets for tests, on the server of KEELSYNC_TEST_S3_URL or on a MinIO that is started for them.

import {
  CreateBucketCommand,
  DeleteBucketCommand,
  DeleteObjectCommand,
  DeleteObjectsCommand,
  ListObjectsV2Command,
  PutObjectCommand,
  type PutObjectCommandInput,
  S3Client,
} from '@aws-sdk/client-s3';
import { join } from 'node:path';
import { installPrograms } from '../../src/dev/conda';
import { HOST } from '../../src/dev/ports';
import { uniqueName } from './postgres';
import { type PrivateServer, startPrivateServer } from './private-server';

// The SDK's search for credentials ends at a cloud's metadata address, which no test may ask.
// Workers inherit these.
process.env.AWS_EC2_METADATA_DISABLED = 'true';
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';

export const MINIO_PACKAGES = ['minio-server'];

const ROOT = { MINIO_ROOT_USER: 'keelsync', MINIO_ROOT_PASSWORD: 'keelsync-dev' };

export interface S3Server {
  /** With the access key as its user, and the secret key as its password. */
  url: string;
  close(): Promise<void>;
}

/** A MinIO of the test's own, which it may stop and start. */
export function startPrivateS3(env: Record<string, string> = {}): Promise<PrivateServer> {
  return startPrivateServer('minio', async (site) => {
    const program = join(await installPrograms(MINIO_PACKAGES, site), 'minio');
    const address = `${HOST}:${await site.portOf('minio')}`;
    const quiet = { MINIO_UPDATE: 'off', MINIO_BROWSER: 'off' };
    return {
      url: `http://${ROOT.MINIO_ROOT_USER}:${ROOT.MINIO_ROOT_PASSWORD}@${address}`,
      commands: [
        {
          program,
          args: ['server', join(site.folder, 'data'), '--address', address],
          env: { ...ROOT, ...quiet, ...env },
        },
      ],
      isReady: async () => (await fetch(`http://${address}/minio/health/cluster`)).ok,
    };
  });
}

/** The server that the environment names, or else a new one, which `close` ends. */
export async function provideS3(): Promise<S3Server> {
  const url = process.env.KEELSYNC_TEST_S3_URL;
  return url ? { url, close: async () => {} } : startPrivateS3();
}

export interface TestBucket {
  name: string;
  /** For a connector's `source`. To go through a proxy, replace `endpoint`. */
  source: {
    kind: 's3';
    bucket: string;
    endpoint: string;
    auth: { type: 'sigv4'; region: string; accessKeyId: string; secretAccessKey: string };
  };
  client: S3Client;
  put(
    key: string,
    body?: string | Uint8Array,
    more?: Partial<PutObjectCommandInput>,
  ): Promise<void>;
  remove(key: string): Promise<void>;
  /** Deletes the bucket with all that it holds, unless that is done. */
  close(): Promise<void>;
}

export async function createBucket(serverUrl: string, region = 'us-east-1'): Promise<TestBucket> {
  const { origin: endpoint, username, password } = new URL(serverUrl);
  const credentials = {
    accessKeyId: decodeURIComponent(username),
    secretAccessKey: decodeURIComponent(password),
  };
  const client = new S3Client({
    endpoint,
    region,
    credentials: { ...credentials },
    forcePathStyle: true,
  });
  const Bucket = uniqueName('bucket').replaceAll('_', '-');
  await client.send(new CreateBucketCommand({ Bucket }));
  let closed: Promise<void> | undefined;

  async function destroy() {
    for (;;) {
      const { Contents = [] } = await client.send(
        new ListObjectsV2Command({ Bucket, EncodingType: 'url' }),
      );
      if (Contents.length === 0) break;
      const Objects = Contents.map(({ Key }) => ({
        Key: decodeURIComponent(Key!.replaceAll('+', ' ')),
      }));
      const { Errors } = await client.send(
        new DeleteObjectsCommand({ Bucket, Delete: { Objects, Quiet: true } }),
      );
      if (Errors?.length) throw new Error(`Cannot empty ${Bucket}: ${Errors[0].Message}`);
    }
    await client.send(new DeleteBucketCommand({ Bucket }));
  }

  return {
    name: Bucket,
    source: {
      kind: 's3',
      bucket: Bucket,
      endpoint,
      auth: { type: 'sigv4', region, ...credentials },
    },
    client,
    put: async (Key, Body = Key, more) =>
      void (await client.send(new PutObjectCommand({ Bucket, Key, Body, ...more }))),
    remove: async (Key) => void (await client.send(new DeleteObjectCommand({ Bucket, Key }))),
    close: () => (closed ??= destroy().finally(() => client.destroy())),
  };
}

/** One server for the enclosing block. */
export function useS3(): Pick<S3Server, 'url'> {
  const current = {} as S3Server;
  beforeAll(async () => void Object.assign(current, await provideS3()));
  afterAll(() => current.close?.());
  return current;
}

/** Gives each test of the enclosing block a new bucket. */
export function useBucket(server = useS3()): TestBucket {
  const current = {} as TestBucket;
  beforeEach(async () => void Object.assign(current, await createBucket(server.url)));
  afterEach(() => current.close());
  return current;
}
