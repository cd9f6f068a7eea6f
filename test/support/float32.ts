// The library with float32 for its default float. Tests import it in place of src/index.ts, to run natively on every GPU.
import * as lf from '../../src/index.ts';

export * from '../../src/index.ts';
export * as sparse from './float32-sparse.ts';
export const { tensor, full, zeros, ones, eye, arange, linspace, oneHot, random } = lf.withDType('float32');

/** A list of numbers as a float32 tensor. Anything else stays, also a list that the library is to refuse. */
function narrowed<T>(given: T): T | lf.Tensor {
  try {
    return Array.isArray(given) ? tensor(given) : given;
  } catch {
    return given;
  }
}

/** Each function, with float32 for its first argument where that is a list. The others then meet it in their own types. */
function narrowing<Functions extends object>(functions: Functions): Functions {
  const wrapped =
    (call: (...given: unknown[]) => unknown) =>
    (...given: unknown[]) => {
      const isWide = given.some((value) => value instanceof Float64Array || (value as lf.Tensor)?.dtype === 'float64');
      return call(...given.map((value, i) => (i === 0 && !isWide ? narrowed(value) : value)));
    };
  return Object.fromEntries(Object.entries(functions).map(([name, call]) => [name, wrapped(call)])) as Functions;
}

const narrowedMesh = (mesh: lf.geometry.MeshLike): lf.geometry.MeshLike =>
  Array.isArray(mesh?.vertices) ? { ...mesh, vertices: narrowed(mesh.vertices) } : mesh;

export const linalg = narrowing(lf.linalg);
export const fft = narrowing(lf.fft);
export const geometry: typeof lf.geometry = {
  ...lf.geometry,
  quaternion: narrowing(lf.geometry.quaternion),
  poissonSample: (mesh, ...rest) => lf.geometry.poissonSample(narrowedMesh(mesh), ...rest),
  Octree: class extends lf.geometry.Octree {
    constructor(mesh: lf.geometry.MeshLike) {
      super(narrowedMesh(mesh));
    }
  },
};

export declare namespace linalg {
  type EigResult = lf.linalg.EigResult;
  type Nmf = lf.linalg.Nmf;
  type StructuredMatrix<D extends lf.FloatType = lf.FloatType> = lf.linalg.StructuredMatrix<D>;
}

export declare namespace geometry {
  type Hits = lf.geometry.Hits;
  type Mesh = lf.geometry.Mesh;
  type MeshLike = lf.geometry.MeshLike;
  type Octree = lf.geometry.Octree;
}
