import type { Finding } from '../model/errors';
import { isSecretPath } from '../settings/references';
import { sinkDescriptor } from '../sinks/registry';
import { sourceDescriptor } from '../sources/registry';
import { hasOwnReaders, hasPermissions } from './access';
import { formatPath, textsOf, type ConfigPath } from './faults';
import type { Config } from './schema';
import { configuredTargets, modeOf } from './traits';

const PASSWORD_IN_URL = /^[a-z][a-z0-9+.-]*:\/\/(?:[^\s:/@]*:([^\s/]+)@|.*[?&]password=([^&]+))/i;

/** Whether the descriptor of the source or sink around `keys` lists that key as a secret. */
function isDeclaredSecret(config: Config, [top, name = '', side, ...keys]: string[]): boolean {
  const connector = top === 'connectors' ? config.connectors[name] : undefined;
  if (!connector || (side !== 'source' && side !== 'sink')) return false;
  const { secrets } =
    side === 'source' ? sourceDescriptor(connector.source) : sinkDescriptor(connector.sink);
  return secrets.includes(keys.join('.'));
}

function holdsLiteralSecret(config: Config, path: ConfigPath, text: string): boolean {
  const keys = path.filter((part) => typeof part === 'string');
  // A tls.key is usually the path of the secret.
  if (keys.at(-2) === 'tls') return keys.at(-1) === 'key' && text.includes('-----BEGIN');
  const inUrl = PASSWORD_IN_URL.exec(text);
  const secret =
    isSecretPath(keys) || isDeclaredSecret(config, keys) ? text : (inUrl?.[1] ?? inUrl?.[2]);
  return secret !== undefined && !/(?<!\$)\$\{\w+\}/.test(secret);
}

/** What is valid, and probably not what the user wants. */
export function configWarnings(config: Config, locate: (path: ConfigPath) => string): Finding[] {
  const secrets = [...textsOf(config)]
    .filter(([path, text]) => holdsLiteralSecret(config, path, text))
    .map(([path]) => ({
      code: 'LITERAL_SECRET',
      message: `${locate(path)}: ${formatPath(path)} holds a literal secret`,
      remedy:
        'Write ${VAR} there and set the variable, so that neither the file nor the state store holds it.',
    }));
  const unscheduled = Object.entries(config.connectors)
    .filter(([, connector]) => modeOf(connector) === 'scan' && connector.schedule === undefined)
    .map(([name]) => ({
      code: 'NO_SCHEDULE',
      message: `${locate(['connectors', name])}: ${name} has no schedule, so it syncs once and then only on keelsync sync`,
      remedy: 'To keep it current, add a schedule, such as schedule: 15m.',
    }));
  const unruled = Object.entries(config.connectors)
    .filter(([, connector]) => hasPermissions(connector) && !connector.source.access)
    .flatMap(([name, connector]) =>
      configuredTargets(name, connector)
        .filter((target) => !hasOwnReaders(target))
        .map((target) => ({
          code: 'NO_ACCESS',
          message: `${locate(['connectors', name])}: ${target.name} has no access, unlike other tables of ${name}, so no reader's filter matches its rows`,
          remedy:
            'Give it an access, such as a group that all readers have, or a connector of its own.',
        })),
    );
  return [...secrets, ...unscheduled, ...unruled].map((problem) => ({
    level: 'warning',
    ...problem,
  }));
}
