// The vertices and faces of a Wavefront OBJ file.
import { describeValue } from '../../core/errors.ts';
import { Statements } from './statements.ts';
import { triangulate } from './triangulate.ts';

/** What the format has besides polygons' geometry: attributes, groups, points, lines, and the parts of free-form shapes. */
const passedOver = new Set(
  (
    'vt vn vp vc g o s mg l p usemtl mtllib usemap maplib bevel c_interp d_interp lod shadow_obj trace_obj ctech stech ' +
    'cstype deg bmat step curv curv2 parm trim hole scrv sp end con'
  ).split(' '),
);

/** Vendors add statements of their own. `v1` or `f-3` has lost a space, and a line of numbers its keyword. */
const isExtension = (keyword: string): boolean => /^(?![vf]\d)[a-z_][\w.]*$/.test(keyword);

interface Polygons {
  /** Counted from 0, one polygon after another. */
  readonly corners: number[];
  readonly sizes: number[];
}

function readVertex(statements: Statements, vertices: number[], narrow: boolean): void {
  let count = 0;
  // A weight or a colour may follow the coordinates.
  for (; statements.nextWord(); count++) {
    const value = statements.number(narrow);
    if (count < 3) vertices.push(value);
  }
  if (count < 3) throw statements.error(`a vertex has 3 coordinates, and this one has ${count}`);
}

export function decodeObj(source: string, bytes: Uint8Array, narrow: boolean): { vertices: number[]; faces: number[] } {
  const statements = new Statements(source, bytes);
  if (bytes.every((byte) => byte <= 0x20)) throw statements.error('the file is empty');
  const vertices: number[] = [];
  const polygons: Polygons = { corners: [], sizes: [] };
  // A face may come before its vertices, so these are judged at the end. Each is higher than all before it.
  const ahead: { index: number; line: number }[] = [];

  const readFace = (): void => {
    const count = vertices.length / 3;
    let size = 0;
    for (; statements.nextWord(); size++) {
      const index = statements.corner();
      if (index === 0) throw statements.error('there is no vertex 0: they are counted from 1');
      if (index < -count) throw statements.error(`there is no vertex ${index}: ${count} come before this face`);
      if (index > count && index > (ahead.at(-1)?.index ?? 0)) ahead.push({ index, line: statements.line });
      polygons.corners.push(index < 0 ? count + index : index - 1);
    }
    if (size < 3) throw statements.error(`a face has at least 3 corners, and this one has ${size}`);
    polygons.sizes.push(size);
  };

  const notStatement = (): Error =>
    statements.error(`${describeValue(statements.word())} is not a statement of an OBJ mesh, such as v or f`);
  let unknown: Error | undefined;

  while (statements.next()) {
    const keyword = statements.word().toLowerCase();
    if (keyword === 'v') readVertex(statements, vertices, narrow);
    else if (keyword === 'f' || keyword === 'fo') readFace();
    else if (keyword === 'surf')
      throw statements.error('free-form surfaces are not read: export the model as polygons');
    else if (keyword === 'call') throw statements.error('no other file is opened: export the model as one file');
    else if (!passedOver.has(keyword)) {
      unknown ??= notStatement();
      if (!isExtension(keyword)) throw vertices.length > 0 ? notStatement() : unknown;
    }
  }
  // A file of another format has words of its own too, but no vertices.
  if (unknown && vertices.length === 0) throw unknown;
  const missing = ahead.find(({ index }) => index > vertices.length / 3);
  if (missing) {
    throw statements.error(`there is no vertex ${missing.index}: the file has ${vertices.length / 3}`, missing.line);
  }
  const faces: number[] = [];
  let start = 0;
  for (const size of polygons.sizes) triangulate(vertices, polygons.corners.slice(start, (start += size)), faces);
  return { vertices, faces };
}
