// Stands for all of Node's modules in a page, with the little that the shared tests use to find their fixtures.
// In CommonJS any other name can be imported too, and fails only when it is called.
const texts = require('fixture-texts');

const fileURLToPath = (url) => decodeURIComponent(new URL(url).pathname);

module.exports = {
  fileURLToPath,
  join: (...steps) => steps.join('/'),
  existsSync: (path) => Object.keys(texts).some((known) => `${known}/`.startsWith(`${path}/`)),
  readFileSync(file) {
    const path = file instanceof URL ? fileURLToPath(file) : file;
    if (!Object.hasOwn(texts, path)) throw new Error(`${path} is not among the fixtures that the page was given`);
    return texts[path];
  },
};
