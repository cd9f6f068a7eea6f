// Where NVRTC, cuBLAS and cuSOLVER may be. They come with the CUDA toolkit, with conda's packages and with pip's, never with the driver.
import { environment, nodeModule } from '../../core/platform.ts';

/** A step down a path: a name, or every name that matches. */
type Step = string | RegExp;

const toolkitFolders: readonly Step[][] = [
  ['lib64'],
  ['lib'],
  ['targets', /linux$/, 'lib'],
  ['bin'],
  ['bin', 'x64'],
  ['Library', 'bin'],
  ['Library', 'bin', 'x64'],
];
const siteFolders: readonly Step[][] = [
  [/^lib(64)?$/, /^python3/, /^(site|dist)-packages$/],
  ['local', 'lib', /^python3/, /^(site|dist)-packages$/],
  ['Lib', 'site-packages'],
];

/**
 * Paths, and names for the system's loader, in the order to try them: what the environment names comes first. The disk
 * is searched only as far as the caller reads. `wheel` is the library's own folder in pip's packages before CUDA 13.
 */
function* candidates(file: RegExp, names: readonly string[], wheel: string, windows: boolean): Generator<string> {
  const wheels = new RegExp(`^(cu\\d+|${wheel})$`);
  const wheelFolders: readonly Step[][] = [
    ['nvidia', wheels, /^(lib|bin)$/],
    ['nvidia', wheels, 'bin', 'x86_64'],
    ['torch', 'lib'],
  ];
  const inSite = (site: string): string[] => wheelFolders.flatMap((steps) => expand(site, [...steps, file]));
  const inPrefix = (prefix: string): string[] => [
    ...toolkitFolders.flatMap((steps) => expand(prefix, [...steps, file])),
    ...siteFolders.flatMap((steps) => expand(prefix, steps)).flatMap(inSite),
  ];

  for (const prefix of variables('CUDA_PATH', 'CUDA_HOME', 'VIRTUAL_ENV', 'CONDA_PREFIX')) yield* inPrefix(prefix);
  yield* names;
  for (const prefix of programPrefixes(windows)) yield* inPrefix(prefix);
  for (const site of [...pathList('PYTHONPATH'), ...userSites(windows)]) yield* inSite(site);
  for (const prefix of standardToolkits(windows)) yield* inPrefix(prefix);
}

function majorsDown(newest: number, oldest: number): number[] {
  return Array.from({ length: newest - oldest + 1 }, (_, i) => newest - i);
}

/** Where NVRTC may be. `newestMajor` is the latest CUDA that the driver runs. */
export function nvrtcCandidates(newestMajor: number, platform: NodeJS.Platform = process.platform): Generator<string> {
  const windows = platform === 'win32';
  const names = majorsDown(newestMajor, 12).map((major) =>
    windows ? `nvrtc64_${major}0_0.dll` : `libnvrtc.so.${major}`,
  );
  // Every release from 11.2 to 11.8 has this name.
  names.push(windows ? 'nvrtc64_112_0.dll' : 'libnvrtc.so.11.2');
  return candidates(windows ? /^nvrtc64_\d+_0\.dll$/ : /^libnvrtc\.so\.\d+(\.\d+)?$/, names, 'cuda_nvrtc', windows);
}

/** Where a cuBLAS that the driver runs may be. */
export function cublasCandidates(newestMajor: number, platform: NodeJS.Platform = process.platform): Generator<string> {
  const windows = platform === 'win32';
  const names = majorsDown(newestMajor, 11).map((major) =>
    windows ? `cublas64_${major}.dll` : `libcublas.so.${major}`,
  );
  return candidates(anyOf(names), names, 'cublas', windows);
}

/** Where a cuSOLVER that the driver runs may be. Its number is 11 in CUDA 11 and 12, and 12 in CUDA 13. */
export function cusolverCandidates(
  newestMajor: number,
  platform: NodeJS.Platform = process.platform,
): Generator<string> {
  const windows = platform === 'win32';
  const names = majorsDown(Math.max(11, newestMajor - 1), 11).map((major) =>
    windows ? `cusolver64_${major}.dll` : `libcusolver.so.${major}`,
  );
  return candidates(anyOf(names), names, 'cusolver', windows);
}

/** What this cuSOLVER links to, in the order to load it. Before CUDA 13, pip gives each library a folder of its own. */
export function cusolverDependencies(cusolver: string): string[] {
  const { basename, dirname, isAbsolute, join } = nodeModule('path');
  if (!isAbsolute(cusolver)) return [];
  const folder = dirname(cusolver);
  const wheels = { nvJitLink: 'nvjitlink', cublasLt: 'cublas', cublas: 'cublas', cusparse: 'cusparse' };
  return Object.entries(wheels).flatMap(([name, wheel]) => {
    const file = new RegExp(`^(lib${name}\\.so\\.\\d+|${name}(64)?_[\\d_]+\\.dll)$`);
    const beside = expand(folder, [file]);
    const inWheel = beside.length === 0 && basename(dirname(folder)) === 'cusolver';
    return (inWheel ? expand(join(folder, '..', '..', wheel, basename(folder)), [file]) : beside).slice(0, 1);
  });
}

function anyOf(names: readonly string[]): RegExp {
  return new RegExp(`^(${names.join('|').replaceAll('.', '\\.')})$`);
}

/** The cuBLASLt that this cuBLAS links to, and that the loader may not find by itself. */
export function cublasLtBeside(cublas: string): string {
  const { basename, dirname, join } = nodeModule('path');
  return join(dirname(cublas), basename(cublas).replace('cublas', 'cublasLt'));
}

/** The library of built-ins that this NVRTC opens by name when it first compiles, and may not find by itself. */
export function builtinsCandidates(
  nvrtc: string,
  major: number,
  minor: number,
  platform: NodeJS.Platform = process.platform,
): string[] {
  const { dirname, isAbsolute, join } = nodeModule('path');
  const name =
    platform === 'win32' ? `nvrtc-builtins64_${major}${minor}.dll` : `libnvrtc-builtins.so.${major}.${minor}`;
  return isAbsolute(nvrtc) ? [join(dirname(nvrtc), name), name] : [name];
}

/** The installations that hold a Python or an `nvcc` on the PATH. A virtual environment precedes the Python it links to. */
function programPrefixes(windows: boolean): Set<string> {
  const { basename, dirname, join } = nodeModule('path');
  const fs = nodeModule('fs');
  const names = windows ? ['nvcc.exe', 'python.exe'] : ['nvcc', 'python3', 'python'];
  const programs = pathList('PATH')
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .filter((program) => fs.existsSync(program));
  const folders = programs.flatMap((program) => [dirname(program), dirname(linkTarget(program))]);
  return new Set(folders.map((folder) => (/^(bin|Scripts)$/.test(basename(folder)) ? dirname(folder) : folder)));
}

/** Where `pip install --user` puts packages. */
function userSites(windows: boolean): string[] {
  const { join } = nodeModule('path');
  const usual = variables(windows ? 'APPDATA' : 'HOME').map((home) => join(home, windows ? 'Python' : '.local'));
  const steps = windows ? [/^Python3/, 'site-packages'] : siteFolders[0];
  return [...variables('PYTHONUSERBASE'), ...usual].flatMap((base) => expand(base, steps));
}

function standardToolkits(windows: boolean): string[] {
  if (!windows) return ['/usr/local/cuda', ...expand('/usr/local', [/^cuda-\d/]), '/opt/cuda'];
  return variables('ProgramFiles').flatMap((root) => expand(root, ['NVIDIA GPU Computing Toolkit', 'CUDA', /^v\d/]));
}

function variables(...names: string[]): string[] {
  return names.flatMap((name) => environment(name) ?? []).map((path) => nodeModule('path').resolve(path));
}

/** The absolute entries of a search path. A relative one would load code from wherever the process happens to be. */
function pathList(name: string): string[] {
  const { delimiter, isAbsolute } = nodeModule('path');
  return (environment(name) ?? '').split(delimiter).filter((entry) => isAbsolute(entry));
}

/** The paths that these steps lead to from a folder, later versions first. */
function expand(folder: string, steps: readonly Step[]): string[] {
  if (steps.length === 0) return [folder];
  const [step, ...rest] = steps;
  const names = typeof step === 'string' ? [step] : namesIn(folder).filter((name) => step.test(name));
  return names
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .flatMap((name) => expand(nodeModule('path').join(folder, name), rest));
}

function linkTarget(path: string): string {
  try {
    return nodeModule('fs').realpathSync(path);
  } catch {
    return path;
  }
}

function namesIn(folder: string): string[] {
  try {
    return nodeModule('fs').readdirSync(folder);
  } catch {
    return [];
  }
}
