// What the program knows of MySQL and MariaDB without loading the driver.

import type { SourceDescriptor } from '../../model/descriptor';
import { sqlTargets } from '../sql/config';
import { mysqlSource, qualified } from './config';

export const mysql: SourceDescriptor<typeof mysqlSource> = {
  kind: 'mysql',
  schema: mysqlSource,
  secrets: [],
  yields: 'records',
  discovers: true,
  streams: () => true,
  targets: (config) => sqlTargets(qualified(config)),
  targetsKey: 'tables',
  starter: {
    accepts: (url) => /^(mysql|mariadb):\/\//.test(url ?? ''),
    read: async (url) => (await import('./starter.js')).readStarter(url),
  },
  open: async (config, context) => (await import('./index.js')).openMysqlSource(config, context),
};
