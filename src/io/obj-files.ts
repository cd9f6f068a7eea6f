// Wavefront OBJ meshes.
import { type FloatType, isSingle } from '../core/dtype.ts';
import { numbersOf } from '../core/elements.ts';
import { LinfuseError, describeValue } from '../core/errors.ts';
import { checkOptions } from '../core/options.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { type Mesh, type MeshLike, checkCorners, checkMesh, checkRowsOfThree } from '../geometry/arguments.ts';
import { tensor } from '../tensor/functions/making.ts';
import { floatTypeArgument } from '../tensor/operands/checks.ts';
import { type Bytes, checkBytes } from './input/bytes.ts';
import { textBytes } from './input/encoding.ts';
import { decodeObj } from './obj/read.ts';
import { encodeObj } from './obj/write.ts';
import { type FilePath, checkPath, readFile, writeFile } from './path.ts';
import { valuesOf } from './table.ts';

/** How `loadObj` and `parseObj` read a mesh. */
export interface ObjOptions {
  /** The type of the vertices. By default that of `tensor`. */
  readonly dtype?: FloatType;
}

function reader(operation: string, options?: ObjOptions): (source: string, input: string | Uint8Array) => Mesh {
  const { dtype: wanted = 'float32' } = checkOptions(operation, options, ['dtype']);
  const dtype = floatTypeArgument(operation, wanted);
  return (source, input) => {
    const { vertices, faces } = decodeObj(source, textBytes(source, input), isSingle(dtype));
    return {
      vertices: tensor(new Float64Array(vertices), { shape: [vertices.length / 3, 3], dtype }),
      faces: tensor(new Int32Array(faces), { shape: [faces.length / 3, 3] }),
    };
  };
}

/** Reads a Wavefront OBJ file as one mesh of triangles, in Node. Polygons are cut up, and vertices count from 0. */
export function loadObj(path: FilePath, options?: ObjOptions): Mesh {
  refuseSurplus('loadObj', arguments, 2);
  const file = checkPath('loadObj', path);
  return reader('loadObj', options)(file, readFile('loadObj', file));
}

/** As `loadObj`, from text or bytes, in Node or a browser. */
export function parseObj(content: string | Bytes, options?: ObjOptions): Mesh {
  refuseSurplus('parseObj', arguments, 2);
  const operation = 'parseObj';
  if (typeof content === 'string' && /^[^\r\n#]{1,4096}\.obj$/i.test(content)) {
    throw new LinfuseError(`${operation}: ${describeValue(content)} is a path, not a file's text: use loadObj`);
  }
  const input = typeof content === 'string' ? content : checkBytes(operation, content, 'text or bytes');
  return reader(operation, options)(operation, input);
}

/** Writes a mesh so that it reads back exactly in its own type. The file is replaced whole or not at all. */
export function saveObj(path: FilePath, mesh: MeshLike): void {
  refuseSurplus('saveObj', arguments, 2);
  const operation = 'saveObj';
  const file = checkPath(operation, path);
  const [vertices, faces] = (['vertices', 'faces'] as const).map((what) => {
    const { dtype, shape, data } = valuesOf(`${operation}: ${what}`, checkMesh(operation, mesh)[what]);
    checkRowsOfThree(operation, what, shape);
    return numbersOf(dtype, data);
  });
  checkCorners(operation, faces, vertices.length / 3);
  writeFile(operation, file, encodeObj(vertices, faces));
}
