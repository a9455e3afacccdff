import { z } from 'zod';
import type { AuthConfig } from '../settings/shapes';
import { KeelsyncError } from '../model/errors';
import { rememberSecret } from '../logging/secrets';
import type { Reply } from './exchange';
import { jsonOf, statusError } from './replies';
import { parseHttpUrl } from './url';

type Headers = Record<string, string>;
type PostForm = (url: URL, headers: Headers, body: string) => Promise<Reply>;

export interface Credentials {
  headers(): Promise<Headers>;
  /** Present when headers that the server refused can be replaced by fresh ones. */
  discard?(refused: Headers): void;
}

const tokenReply = z.object({
  access_token: z.string().min(1),
  expires_in: z.coerce.number().nullish(),
});

function basic(user: string, password: string): Headers {
  const encoded = Buffer.from(`${user}:${password}`).toString('base64');
  rememberSecret(encoded);
  return { authorization: `Basic ${encoded}` };
}

function clientCredentials(
  auth: Extract<AuthConfig, { type: 'oauth2' }>,
  setting: string,
  post: PostForm,
): Credentials {
  const url = parseHttpUrl(auth.tokenUrl, `${setting}.auth.tokenUrl`);
  let token: { headers: Headers; renewAt: number } | undefined;
  let pending: Promise<Headers> | undefined;

  async function fetchToken(): Promise<Headers> {
    const form = new URLSearchParams({ grant_type: 'client_credentials' });
    if (auth.scope !== undefined) form.set('scope', auth.scope);
    const client = basic(encodeURIComponent(auth.clientId), encodeURIComponent(auth.clientSecret));
    let reply = await post(url, client, form.toString());
    if (reply.status === 400 || reply.status === 401) {
      // OAuth has two ways to present the secret, and some servers take only this one.
      form.set('client_id', auth.clientId);
      form.set('client_secret', auth.clientSecret);
      reply = await post(url, {}, form.toString());
    }
    if ([400, 401, 403].includes(reply.status)) {
      throw new KeelsyncError('operator', {
        code: 'OAUTH_REFUSED',
        message: `no OAuth token was granted: ${statusError(reply).message}`,
        remedy: `Check clientId, clientSecret and scope in ${setting}.auth.`,
      });
    }
    const granted = jsonOf(reply, tokenReply, { setting });
    rememberSecret(granted.access_token);
    token = {
      headers: { authorization: `Bearer ${granted.access_token}` },
      renewAt: Date.now() + (granted.expires_in ?? Infinity) * 900,
    };
    return token.headers;
  }

  return {
    async headers() {
      if (token !== undefined && Date.now() < token.renewAt) return token.headers;
      return (pending ??= fetchToken().finally(() => (pending = undefined)));
    },
    discard(refused) {
      if (token?.headers === refused) token = undefined;
    },
  };
}

export function createCredentials(
  auth: AuthConfig | undefined,
  setting: string,
  post: PostForm,
): Credentials {
  const fixed = (headers: Headers): Credentials => ({ headers: async () => headers });
  switch (auth?.type) {
    case undefined:
      return fixed({});
    case 'basic':
      return fixed(basic(auth.user, auth.password));
    case 'bearer':
      return fixed({ authorization: `Bearer ${auth.token.trim()}` });
    case 'apiKey':
      return auth.header === undefined
        ? fixed({ authorization: `ApiKey ${auth.key.trim()}` })
        : fixed({ [auth.header.toLowerCase()]: auth.key.trim() });
    case 'oauth2':
      return clientCredentials(auth, setting, post);
    case 'sigv4':
      throw new KeelsyncError('config', {
        code: 'AUTH_UNSUPPORTED',
        message: `${setting}.auth has the type sigv4, which only an OpenSearch sink takes`,
        remedy: 'Use basic, bearer, apiKey or oauth2.',
      });
  }
}
