// The discrete Fourier transform along one axis, on nodes.
import type { FloatType } from '../../../core/dtype.ts';
import { ShapeError } from '../../../core/errors.ts';
import { sizeOf } from '../../../core/shape.ts';
import { apply } from '../../../expr/elementwise.ts';
import { constant } from '../../../expr/leaves.ts';
import type { Node } from '../../../expr/node.ts';
import { reshape } from '../../../expr/views.ts';
import { type Launcher, type NodePrimitive, type Target, callOnNodes } from '../../operands/primitive.ts';
import type { Pair } from '../complex-arithmetic.ts';
import { chirpTransform, longestChirp } from './chirp.ts';
import { radicesOf, resized, smallFactors } from './lengths.ts';
import { launchMapPass } from './map-pass.ts';
import type { Pass } from './pass.ts';
import { longestRow } from './row-kernel.ts';
import { launchRows, takesRows } from './rows.ts';
import { launchTilePasses, takesTiles, tileRadices } from './tile-pass.ts';

/** An array as the axes before the one that is transformed, that axis, and those after it. */
type Extents = readonly [outer: number, length: number, inner: number];

/** The passes write to the outputs and to scratch in turn, so that the last writes the outputs. */
function emitPasses(launcher: Launcher, dtype: FloatType, [outer, length, inner]: Extents, scale: number): void {
  const { limits, inputs, outputs } = launcher;
  const rows = { dtype, length, half: false };
  if (inner === 1 && takesRows(limits, rows)) return launchRows(launcher, rows, scale);
  const tiled = takesTiles(limits);
  const radices = tiled ? tileRadices(limits, dtype, outer, length, inner) : radicesOf(length, 4);
  const spare = radices.length > 1 ? outputs.map(() => launcher.scratch(dtype, outer * length * inner)) : [];
  const targets = radices.map((_, i) => ((radices.length - i) % 2 === 1 ? outputs : spare));
  const passes = radices.map((radix, i): Pass => {
    const done = sizeOf(radices.slice(0, i));
    const rest = length / (done * radix);
    const arrays = { source: targets[i - 1] ?? inputs, target: targets[i] };
    return { dtype, outer, radix, rest, inner: inner * done, scale: rest === 1 ? scale : 1, ...arrays };
  });
  if (tiled) launchTilePasses(launcher, passes);
  else for (const pass of passes) launchMapPass(launcher, pass);
}

function bodyFor(dtype: FloatType, extents: Extents, scale: number): NodePrimitive['body'] {
  const length = extents[1];
  if (smallFactors(length)) {
    return {
      kind: 'kernels',
      refuses: () => undefined,
      emit: (launcher) => emitPasses(launcher, dtype, extents, scale),
    };
  }
  if (length > longestChirp) {
    throw new ShapeError(
      `fft: ${length} has a prime factor above 7, and such a length is limited to 2^29: pad it with { n }`,
    );
  }
  return {
    kind: 'nodes',
    expand: (parts) => {
      const columns = parts.map((part) => reshape(part, extents));
      return chirpTransform(columns, scale, (pair, by) => transform(pair, 1, by)).map((part) =>
        reshape(part, parts[0].shape),
      );
    },
  };
}

/** `scale` times the transform of a real part alone, or of a real and an imaginary one of one shape and float type. */
export function transform(parts: readonly Node[], axis: number, scale: number = 1): Pair {
  const { shape, size } = parts[0];
  const dtype = parts[0].dtype as FloatType;
  const zeros = (): Node => constant(0, dtype, shape);
  const length = shape[axis];
  if (length === 1 || size === 0) {
    const [re, im = zeros()] = parts.map((part) => (scale === 1 ? part : apply('mul', part, constant(scale, dtype))));
    return [re, im];
  }
  const extents: Extents = [sizeOf(shape.slice(0, axis)), length, sizeOf(shape.slice(axis + 1))];
  const primitive: NodePrimitive = {
    name: 'fft',
    variant: `${axis} ${scale}`,
    outputs: [
      { shape, dtype },
      { shape, dtype },
    ],
    work: 5 * size * Math.log2(length) * (smallFactors(length) ? 1 : 6),
    body: bodyFor(dtype, extents, scale),
    // The transpose of the map on real and imaginary parts is the conjugate transform.
    backward: (inputs, _, [re = zeros(), im = zeros()]) =>
      inverseTransform([re, im], axis, scale).slice(0, inputs.length),
  };
  const [re, im] = callOnNodes(primitive, parts);
  return [re, im];
}

/** The frequencies of a real node up to the middle one. The others are their conjugates. */
export function halfTransform(real: Node, axis: number, scale: number = 1): Pair {
  const length = real.shape[axis];
  const shape = real.shape.with(axis, Math.floor(length / 2) + 1);
  const cut = (whole: Node): Node[] =>
    transform([whole], axis, scale).map((part) => resized('rfft', part, axis, shape[axis]));
  if (real.size === 0 || length > 2 * longestRow || sizeOf(shape.slice(axis + 1)) > 1) return cut(real) as [Node, Node];
  const dtype = real.dtype as FloatType;
  const rows = { dtype, length, half: true };
  const zeros = (): Node => constant(0, dtype, shape);
  const primitive: Omit<NodePrimitive, 'body'> = {
    name: 'rfft',
    variant: `${axis} ${scale}`,
    outputs: [
      { shape, dtype },
      { shape, dtype },
    ],
    work: 3 * real.size * Math.log2(length),
    backward: (_, __, [re = zeros(), im = zeros()]) => {
      const padded = [re, im].map((part) => resized('rfft', part, axis, length));
      return inverseTransform(padded, axis, scale).slice(0, 1);
    },
  };
  const body = { kind: 'kernels', emit: (launcher: Launcher) => launchRows(launcher, rows, scale) } as const;
  const expand = ([whole]: readonly Node[], { limits }: Target): Node[] =>
    takesRows(limits, rows) ? callOnNodes({ ...primitive, body }, [whole]) : cut(whole);
  const [re, im] = callOnNodes({ ...primitive, body: { kind: 'nodes', expand } }, [real]);
  return [re, im];
}

/** With the conjugate roots, which is the same as exchanging the two parts before and after. */
export function inverseTransform([re, im]: readonly Node[], axis: number, scale: number = 1): Pair {
  if (!im) {
    const [a, b] = transform([re], axis, scale);
    return [a, apply('sub', constant(0, b.dtype), b)];
  }
  const [b, a] = transform([im, re], axis, scale);
  return [a, b];
}
