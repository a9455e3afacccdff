import { useInstallation } from '../support/installation';
import { describeLifecycle } from './lifecycle';
import { sourceFixtures } from './source-fixtures';

describeLifecycle(useInstallation(), sourceFixtures);
