const { join } = require('node:path');

require('./journal').register(join(__dirname, '../../../src'));
