// Runs modules one after another, each with its own arguments and folder. After each it prints a line that says how it ended.
import { pathToFileURL } from 'node:url';

const [separator, list] = process.argv.slice(2);
for (const { path, args = [], cwd } of JSON.parse(list)) {
  process.chdir(cwd);
  process.argv = [process.execPath, path, ...args];
  const thrown = await import(pathToFileURL(path).href).then(
    () => undefined,
    (error) => String(error?.stack ?? error),
  );
  const failure = thrown ?? (process.exitCode ? `it set the exit code ${process.exitCode}` : null);
  process.exitCode = 0;
  console.log(separator + JSON.stringify(failure));
}
