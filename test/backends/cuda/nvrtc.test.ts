import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { test } from 'uvu';
import * as assert from 'uvu/assert';
import {
  builtinsCandidates,
  cublasCandidates,
  cublasLtBeside,
  cusolverCandidates,
  cusolverDependencies,
  nvrtcCandidates,
} from '../../../src/backends/cuda/library-search.ts';
import { chooseTarget } from '../../../src/backends/cuda/target.ts';
import { inSandbox, withEnvironment } from '../native/sandbox.ts';

// prettier-ignore
const searched = ['CUDA_PATH', 'CUDA_HOME', 'VIRTUAL_ENV', 'CONDA_PREFIX', 'PATH', 'PYTHONPATH', 'PYTHONUSERBASE', 'HOME', 'APPDATA', 'ProgramFiles'];

/** Checks that, among these files and with these variables, the search yields the `libraries` in order. */
function assertFinds(
  platform: NodeJS.Platform,
  variables: Record<string, string>,
  libraries: string[],
  others: string[] = [],
  candidates = nvrtcCandidates,
) {
  inSandbox((folder) => {
    for (const file of [...libraries, ...others]) {
      mkdirSync(dirname(join(folder, file)), { recursive: true });
      writeFileSync(join(folder, file), '');
    }
    const settings = searched.map((name) => [name, variables[name] && join(folder, variables[name])]);
    const found = withEnvironment(Object.fromEntries(settings), () => new Set(candidates(13, platform)));
    assert.equal(
      [...found].filter((path) => path.startsWith(folder)),
      libraries.map((file) => join(folder, file)),
    );
  });
}

test('NVRTC is found in toolkits, conda and both layouts of pip, the named places first', () => {
  const site = 'lib/python3.12/site-packages/nvidia';
  assertFinds(
    'linux',
    {
      CUDA_PATH: 'toolkit',
      CUDA_HOME: 'absent',
      VIRTUAL_ENV: 'venv',
      CONDA_PREFIX: 'conda',
      PATH: 'other/bin',
      PYTHONPATH: 'target',
      HOME: 'home',
    },
    [
      'toolkit/lib64/libnvrtc.so.13',
      'toolkit/lib64/libnvrtc.so.11.2',
      `venv/${site}/cuda_nvrtc/lib/libnvrtc.so.12`,
      'conda/targets/x86_64-linux/lib/libnvrtc.so.12',
      `other/${site}/cu13/lib/libnvrtc.so.13`,
      'target/nvidia/cu13/lib/libnvrtc.so.13',
      `home/.local/${site}/cu13/lib/libnvrtc.so.13`,
    ],
    ['other/bin/python3', 'toolkit/lib64/stubs/libnvrtc.so', 'toolkit/lib64/libnvrtc-builtins.so.13.0'],
  );
});

test('NVRTC is found in the layouts of Windows', () => {
  assertFinds(
    'win32',
    { CUDA_PATH: 'toolkit', CONDA_PREFIX: 'conda', PATH: 'venv/Scripts', APPDATA: 'roaming', ProgramFiles: 'programs' },
    [
      'toolkit/bin/x64/nvrtc64_130_0.dll',
      'conda/Library/bin/nvrtc64_120_0.dll',
      'venv/Lib/site-packages/nvidia/cu13/bin/x86_64/nvrtc64_130_0.dll',
      'roaming/Python/Python312/site-packages/nvidia/cuda_nvrtc/bin/nvrtc64_120_0.dll',
      'programs/NVIDIA GPU Computing Toolkit/CUDA/v12.10/bin/nvrtc64_120_0.dll',
      'programs/NVIDIA GPU Computing Toolkit/CUDA/v12.9/bin/nvrtc64_120_0.dll',
    ],
    ['venv/Scripts/python.exe'],
  );
});

test('the loader is asked for the versions that the driver runs, and the built-ins are sought beside the library', () => {
  const names = [...nvrtcCandidates(12, 'linux')].filter((name) => name.startsWith('lib'));
  assert.equal(names, ['libnvrtc.so.12', 'libnvrtc.so.11.2']);
  assert.equal(builtinsCandidates(join('/wheel', 'libnvrtc.so.12'), 12, 8, 'linux'), [
    join('/wheel', 'libnvrtc-builtins.so.12.8'),
    'libnvrtc-builtins.so.12.8',
  ]);
  assert.equal(builtinsCandidates('nvrtc64_120_0.dll', 12, 8, 'win32'), ['nvrtc-builtins64_128.dll']);
});

test('cuBLAS is found in the same places, but not one that is too new for the driver', () => {
  const site = 'venv/lib/python3.12/site-packages/nvidia';
  assertFinds(
    'linux',
    { CUDA_PATH: 'toolkit', VIRTUAL_ENV: 'venv', CONDA_PREFIX: 'conda' },
    [
      'toolkit/lib64/libcublas.so.11',
      `${site}/cublas/lib/libcublas.so.12`,
      `${site}/cu13/lib/libcublas.so.13`,
      'conda/lib/libcublas.so.12',
    ],
    ['toolkit/lib64/libcublas.so.14', 'conda/lib/libcublasLt.so.12', 'conda/lib/libcublas.so.12.8.4.1'],
    cublasCandidates,
  );
  assertFinds('win32', { CUDA_PATH: 'toolkit' }, ['toolkit/bin/x64/cublas64_13.dll'], [], cublasCandidates);
  assert.is(cublasLtBeside(join('/cublas', 'libcublas.so.12')), join('/cublas', 'libcublasLt.so.12'));
  assert.is(cublasLtBeside('cublas64_13.dll'), 'cublasLt64_13.dll');
});

test('cuSOLVER is found too, with what it links to in the folders beside its own', () => {
  const site = 'venv/lib/python3.12/site-packages/nvidia';
  const found = [`${site}/cusolver/lib/libcusolver.so.11`, `${site}/cu13/lib/libcusolver.so.12`];
  assertFinds('linux', { VIRTUAL_ENV: 'venv' }, found, [`${site}/cu14/lib/libcusolver.so.13`], cusolverCandidates);
  inSandbox((folder) => {
    const files = [
      'nvjitlink/lib/libnvJitLink.so.12',
      'cublas/lib/libcublasLt.so.12',
      'cublas/lib/libcublas.so.12',
      'cusparse/lib/libcusparse.so.12',
    ].map((file) => join(folder, file));
    for (const file of files) {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, '');
    }
    assert.equal(cusolverDependencies(join(folder, 'cusolver/lib/libcusolver.so.11')), files);
  });
});

test('the target suits the compiler, the driver and the GPU', () => {
  const cuda = (major: number, minor: number) => ({ major, minor });
  const known = [75, 80, 86, 90];
  assert.equal(chooseTarget(cuda(13, 2), known, cuda(13, 0), 90), { format: 'cubin', architecture: 90 });
  assert.equal(chooseTarget(cuda(11, 8), known, cuda(13, 0), 86), { format: 'cubin', architecture: 86 });
  assert.equal(chooseTarget(cuda(12, 4), known, cuda(12, 8), 120), { format: 'ptx', architecture: 90 });
  assert.match(chooseTarget(cuda(12, 4), known, cuda(12, 2), 89) as string, 'too new for the driver');
  assert.match(chooseTarget(cuda(13, 0), known, cuda(12, 8), 90) as string, 'too new for the driver');
  assert.match(chooseTarget(cuda(13, 0), known, cuda(13, 0), 61) as string, 'no longer compiles for sm_61');
});

test.run();
