// What needs NVIDIA's driver but no GPU, against a library in C that has its functions and prints some of their calls.
import { execFileSync, spawnSync } from 'node:child_process';
import { copyFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { inSandbox } from '../native/sandbox.ts';

const sources = fileURLToPath(new URL('../../../src/backends/cuda', import.meta.url));
const root = join(sources, '../../..');

const printing = (name: string): string => `(long handle) { dprintf(1, "${name} %ld\\n", handle); return 0; }`;
const making = '(long *made) { *made = ++handles; return 0; }';
const bodies: Record<string, string> = {
  cuDeviceGetCount: '(int *count) { *count = 1; return 0; }',
  cuDevicePrimaryCtxRetain: making,
  cuMemAlloc_v2: making,
  cuModuleLoadData: making,
  cuCtxSetCurrent: printing('enter'),
  cuCtxSynchronize: '(void) { dprintf(1, "wait\\n"); return 0; }',
  cuMemFree_v2: printing('free'),
  cuModuleUnload: printing('unload'),
};

/** Runs `script` in a process whose loader finds the stub, and no NVRTC that it could use. */
function withStub(folder: string, script: string, libraries: readonly string[] = []): string {
  const names = new Set(readFileSync(join(sources, 'driver.ts'), 'utf8').match(/(?<='int )cu\w+/g));
  const functions = [...names].map((name) => `int ${name}${bodies[name] ?? '(void) { return 0; }'}`);
  writeFileSync(join(folder, 'stub.c'), `#include <stdio.h>\nstatic long handles;\n${functions.join('\n')}\n`);
  execFileSync('cc', ['-shared', '-fPIC', '-o', 'libcuda.so.1', 'stub.c'], { cwd: folder });
  for (const name of libraries) copyFileSync(join(folder, 'libcuda.so.1'), join(folder, name));
  const outfile = join(folder, 'script.cjs');
  const define = { 'import.meta.url': JSON.stringify(join(root, 'package.json')) };
  buildSync({ stdin: { contents: script, resolveDir: sources }, bundle: true, platform: 'node', define, outfile });
  const env = { ...process.env, LD_LIBRARY_PATH: folder };
  const { status, stdout, stderr } = spawnSync(process.execPath, [outfile], { env, encoding: 'utf8' });
  assert.equal({ status, stderr }, { status: 0, stderr: '' });
  return stdout;
}

if (process.platform === 'linux' && spawnSync('cc', ['--version']).status === 0) {
  test('a terminated worker waits for each of its GPUs, and then frees what it still holds', () =>
    inSandbox((folder) => {
      const script = `
        import { Worker, isMainThread, parentPort } from 'node:worker_threads';
        import { Context } from './context.ts';
        import { openDriver } from './driver.ts';
        if (isMainThread) {
          const worker = new Worker(__filename).on('message', () => worker.terminate());
        } else {
          const [driver, handle] = [openDriver(), new BigUint64Array(1)];
          for (const device of [0, 1]) new Context(driver, device, 'gpu');
          driver.memAlloc(handle, 128);
          driver.memFree(handle[0]);
          driver.memAlloc(handle, 128);
          driver.moduleLoadData(handle, null);
          parentPort.postMessage('busy');
          for (;;);
        }`;
      assert.is(withStub(folder, script), 'free 3\nenter 1\nwait\nenter 2\nwait\nunload 5\nfree 4\n');
    }));

  test('without NVRTC, the advice names opencl only where NVIDIA has it', () => {
    const adviceOn = (release: string, libraries: readonly string[]): string => {
      const script = `
        import { cudaBackend } from './backend.ts';
        require('node:os').release = () => '${release}';
        try { cudaBackend.adapters(); } catch (error) { console.log(error.message); }`;
      let advice = '';
      inSandbox((folder) => (advice = withStub(folder, script, libraries)));
      assert.match(advice, /^cuda: NVRTC.*run pip install/);
      return advice;
    };
    const opencl = ['libOpenCL.so.1', 'libnvidia-opencl.so.1'];
    assert.match(adviceOn('6.8.0-65-generic', opencl), /opencl runs on the same GPU/);
    assert.not.match(adviceOn('5.15.167.4-microsoft-standard-WSL2', opencl), /opencl/i);
  });
} else {
  console.log('skipped: the tests on a stub of the CUDA driver, which need Linux and cc');
}

test.run();
