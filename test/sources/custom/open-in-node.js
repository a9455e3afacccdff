// Opens each module named in the arguments and prints its identity or error code. Jest has a module
// loader of its own, so only a plain Node process shows how a worker loads a user's module.
const { transformFileSync } = require('@swc/core');

require.extensions['.ts'] = (module, file) => {
  const options = {
    jsc: { target: 'es2023', parser: { syntax: 'typescript' } },
    module: { type: 'commonjs', ignoreDynamic: true },
  };
  module._compile(transformFileSync(file, options).code, file);
};
const { openCustomSource } = require('../../../src/sources/custom/index.ts');

async function main([baseDir, ...modules]) {
  const context = { baseDir, signal: new AbortController().signal };
  for (const module of modules) {
    const answer = await openCustomSource({ module, options: { name: module } }, context).then(
      (source) => source.identity(),
      (error) => error.code,
    );
    console.log(answer);
  }
}

void main(process.argv.slice(2));
