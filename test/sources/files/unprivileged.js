// Lists and reads a folder as a user whom permissions bind, which they do not root.
require('../../pipeline/load-typescript');
const { openFilesSource } = require('../../../src/sources/files');

async function main({ config, baseDir, keys }) {
  const source = openFilesSource(config, { baseDir, signal: new AbortController().signal });
  if (process.getuid() === 0) {
    process.setgid(65534);
    process.setuid(65534);
  }
  const findings = await source.check();
  const pages = [];
  for await (const page of source.list({}, { versions: true })) pages.push(page);
  const requests = keys.map((key) => ({ key }));
  return { findings, pages, results: await source.read({}, requests) };
}

main(JSON.parse(process.argv[2]))
  .catch(({ code }) => ({ code }))
  .then((outcome) => console.log(JSON.stringify(outcome)));
