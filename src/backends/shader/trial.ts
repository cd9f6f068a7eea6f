// ANGLE, Dawn and the drivers under them print from native code when they find no device, and a broken driver can
// crash. So Node looks for devices in a child process, whose output nobody sees.
import { DeviceError, messageOf } from '../../core/errors.ts';
import { isPermitted, nodeModule } from '../../core/platform.ts';
import { blasLock } from '../native/process-lock.ts';

const timeoutMilliseconds = 20_000;
const marker = 'linfuse-trial:';

/** The path of an optional package's entry, without loading it. */
export function resolvePackage(backend: string, name: string, remedy: string): string {
  if (!isPermitted({ name: 'ffi' }, { name: 'env' }, { name: 'read' }, { name: 'run' })) {
    throw new DeviceError(`${backend}: the package "${name}" needs permission: run Deno with --allow-all`);
  }
  try {
    return nodeModule('module')
      .createRequire(import.meta.url)
      .resolve(name);
  } catch (cause) {
    throw new DeviceError(`${backend}: the optional npm package "${name}" is not installed: ${remedy}`, { cause });
  }
}

type Trial<Found> = { readonly found: Found } | { readonly failure: string; readonly unloadable?: true };

/**
 * Runs `body`, the text of an async function of `path` and `loaded`, the package there. Its result travels as
 * JSON. A failure is `unloadable` if the package itself is at fault, and not the driver.
 */
export function runTrial<Found>(path: string, body: string): Trial<Found> {
  // The path is part of the script, since Deno numbers the arguments of an evaluated one differently.
  const script = `
    let loaded;
    const failed = ({ message }) =>
      loaded ? { failure: String(message).split('\\n')[0] } : { failure: String(message), unloadable: true };
    (async () => { const path = ${JSON.stringify(path)}; loaded = require(path); ${body} })()
      .then((found) => ({ found }), failed)
      .then((trial) => {
        require('node:fs').writeSync(1, '\\n${marker}' + JSON.stringify(trial) + '\\n');
        process.exit();
      });`;
  try {
    const { stdout, error, signal, status } = blasLock.hold('shared', () =>
      nodeModule('child_process').spawnSync(process.execPath, ['--eval', script], {
        encoding: 'utf8',
        env: { ...process.env, NODE_OPTIONS: '', ELECTRON_RUN_AS_NODE: '1' },
        stdio: ['ignore', 'pipe', 'ignore'],
        timeout: timeoutMilliseconds,
        windowsHide: true,
      }),
    );
    const line = stdout?.split('\n').find((text) => text.startsWith(marker));
    if (line) return JSON.parse(line.slice(marker.length)) as Trial<Found>;
    return { failure: `a trial of the driver ended with ${error?.message ?? signal ?? `code ${status}`}` };
  } catch (thrown) {
    return { failure: `a trial of the driver could not start: ${messageOf(thrown)}` };
  }
}

/** The error for a package that is installed and does not load, from the loader's message. */
export function unloadable(backend: string, name: string, message: string): DeviceError {
  const fail = (cause: string): DeviceError => new DeviceError(`${backend}: the package "${name}" ${cause}`);
  const rebuild = `run "npm rebuild ${name}"`;
  if (/NODE_MODULE_VERSION|undefined symbol: _ZN(2v8|K2v8|4node)/.test(message)) {
    return fail(`was built for another version of Node than ${process.version}: ${rebuild}`);
  }
  if (/Could not locate the bindings file/.test(message)) return fail(`is not built: ${rebuild}`);
  const cause = message.split('\n')[0];
  const lacksLibrary = /cannot open shared object file/.test(cause);
  return fail(`does not load (${cause}): ${lacksLibrary ? 'install that library' : rebuild}`);
}
