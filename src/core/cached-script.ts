// Parsing the library takes Node longer than starting does. So Node's entries run it as a script, and keep V8's bytecode
// beside it, as Python does. The build bundles this file apart from the library.
import { quietly } from './errors.ts';
import { allowRelaxedSimd, environment, nodeModule } from './platform.ts';
import { writeWhole } from './whole-file.ts';

const cachePrefix = '.bytecode-';

/**
 * The value of the script at `path`, which is ASCII. A cache holds only the functions that have run. So a process that
 * finds none that fits writes one as it exits, if `didWork` says that it has run the usual ones.
 */
export function runCached(path: string, didWork: () => boolean): unknown {
  const fs = nodeModule('fs');
  const { Script, runInThisContext } = nodeModule('vm');
  const file = fs.openSync(path, 'r');
  const { mtimeMs, size } = fs.fstatSync(file);
  const source = fs.readFileSync(file, 'latin1');
  fs.closeSync(file);
  // Jest runs modules in a realm of its own, whose arrays a script in the main one would not recognise.
  if (runInThisContext('Array') !== Array) return new Function(`return ${source}`)();
  if (environment('NODE_DISABLE_COMPILE_CACHE')) return runInThisContext(source, { filename: path });

  // V8 checks its own version and flags, but of the source only the length.
  const stamp = `${cachePrefix}${size}-${mtimeMs}-`;
  const folder = nodeModule('path').dirname(path);
  const cache = `${folder}/${stamp}${process.versions.v8}-${process.arch}`;
  const cachedData = quietly(() => fs.readFileSync(cache));
  const script = new Script(source, { filename: path, cachedData });

  const save = (): void => {
    if (!didWork()) return;
    fs.accessSync(folder, fs.constants.W_OK);
    for (const name of fs.readdirSync(folder)) {
      if (name.startsWith(cachePrefix) && !name.startsWith(stamp)) fs.rmSync(`${folder}/${name}`, { force: true });
    }
    // The next process reads it with the flags that it starts with.
    allowRelaxedSimd(false);
    const bytecode = script.createCachedData();
    allowRelaxedSimd(true);
    writeWhole(cache, bytecode);
  };
  if (!cachedData || script.cachedDataRejected) process.once('exit', () => quietly(save));
  return script.runInThisContext();
}
