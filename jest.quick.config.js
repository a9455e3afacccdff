// The tests that need no server and no build.
const config = require('./jest.config');

module.exports = {
  ...config,
  globalSetup: undefined,
  globalTeardown: undefined,
  testMatch: [
    '{connections,logging,model,sync}/**/*.test.ts',
    'config/{guarantees,load}.test.ts',
    'http/credentials.test.ts',
    'pipeline/{chunks,formats,hidden,labels}.test.ts',
    'sources/{files,web,confluence}/conformance.test.ts',
  ].map((pattern) => `<rootDir>/test/${pattern}`),
};
