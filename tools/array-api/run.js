// Runs the Array API standard's test suite, from a checkout outside the project, on dist. Further arguments go to pytest.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const [checkout, ...rest] = process.argv.slice(2);
if (!checkout || !existsSync(join(checkout, 'array-api/spec'))) {
  console.error('Name a checkout of data-apis/array-api-tests with its submodule: npm run array-api -- FOLDER');
  process.exit(2);
}

const python = process.env.TEST_PYTHON ?? 'python3';
const options = ['--max-examples=50', '--derandomize', '--disable-deadline', '--continue-on-collection-errors'];
const { status, error } = spawnSync(python, ['-m', 'pytest', 'array_api_tests', ...options, ...rest], {
  cwd: checkout,
  stdio: 'inherit',
  env: {
    ...process.env,
    ARRAY_API_TESTS_MODULE: 'linfuse_bridge',
    PYTHONPATH: fileURLToPath(new URL('.', import.meta.url)),
    PYTHONDONTWRITEBYTECODE: '1',
  },
});
if (error) console.error(`${python} did not start (${error.message}): name a Python with TEST_PYTHON`);
process.exitCode = status ?? 1;
