// The built command, run in a scratch folder as a shell would run it.
import { type SpawnSyncReturns, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Test, suite } from 'uvu';
import * as assert from 'uvu/assert';

export const root = fileURLToPath(new URL('../..', import.meta.url));
export const cli = join(root, 'dist/cli.js');

export interface Scratch {
  readonly path: string;
  write(files: Record<string, string | Uint8Array>): void;
  run(args: readonly string[], input?: string | Uint8Array): SpawnSyncReturns<string>;
  /** The standard output of a command that must succeed. */
  output(args: readonly string[], input?: string | Uint8Array): string;
  /** The command must end with this code, no output, and one line that matches. */
  fails(code: number, args: readonly string[], message: RegExp): void;
}

export function commandSuite(title: string): [Test, Scratch] {
  const test = suite(title);
  const scratch = {
    path: '',
    write(files: Record<string, string | Uint8Array>) {
      for (const [name, content] of Object.entries(files)) fs.writeFileSync(join(scratch.path, name), content);
    },
    run: (args: readonly string[], input?: string | Uint8Array) =>
      spawnSync(process.execPath, [cli, ...args], { cwd: scratch.path, input, encoding: 'utf8', timeout: 120_000 }),
    output(args: readonly string[], input?: string | Uint8Array) {
      const { status, stdout, stderr } = scratch.run(args, input);
      assert.is(status, 0, stderr);
      return stdout;
    },
    fails(code: number, args: readonly string[], message: RegExp) {
      const { status, stdout, stderr } = scratch.run(args);
      assert.match(stderr, /^linfuse: .*\n$/);
      assert.match(stderr, message);
      assert.equal([status, stdout], [code, '']);
    },
  };
  test.before.each(() => void (scratch.path = fs.mkdtempSync(join(tmpdir(), 'linfuse-cli-'))));
  test.after.each(() => fs.rmSync(scratch.path, { recursive: true, force: true }));
  return [test, scratch];
}
