// When a node is better stored than computed inside the kernels that read it.
import { type DeviceLimits, emulates } from '../backends/device.ts';
import { isFloat, isLong } from '../core/dtype.ts';
import { maxSize, sameShape, squeezed } from '../core/shape.ts';
import { isUniform } from '../expr/leaves.ts';
import { type Node, bytesOf, isView } from '../expr/node.ts';
import { costIn } from '../expr/operators.ts';
import { isBlownUp } from './storable.ts';

/** Every reason for which `explain` may say that a value is stored between two kernels. */
export const cutReasons = {
  shared: 'reuse: several kernels read it, and computing it in each costs more than a store',
  shifted: 'reuse: it is read through several views, and computing it for each costs more than a store',
  passes: 'reuse: several passes read it, and computing it in each costs more than a store',
  repeated: 'reuse: each of its elements is read many times, and costs a loop',
  factor: 'reuse: a product reads each of its elements many times',
  secondProduct: 'template: a kernel holds one matrix product',
  tiled: 'template: a matrix product is tiled for itself, not for the reduction that reads it',
  nested: 'template: reductions nest too deeply',
  marked: 'reuse: a library keeps it from one step of its loop to the next',
  small: 'reuse: it is small, and would otherwise keep large arrays alive',
  unrepeatable: 'one value: a second computation could round it differently',
  device: 'one value: devices round it differently, and it belongs to',
  operand: 'operand: an operation with kernels of its own reads it',
  iterations: 'device limit: loop iterations in a kernel',
  overwrite: 'update: only a part of it is written',
  base: 'update: a part of it is overwritten next',
  early: 'update: it is read from an array that is overwritten next',
  size: 'device limit: operations in a kernel',
  buffers: 'device limit: buffers in a kernel',
  scalars: 'device limit: scalars in a kernel',
  memory: 'device limit: memory for one kernel',
} as const;

/** One way in which a kernel reaches a node. The kernel computes the node once for each. */
export interface Use {
  /** The views on the way that pick other elements, and the reduction that loops over it. Equal names, equal elements. */
  readonly shift: string;
  readonly pass: string;
  /** How many of its elements the kernel asks for in all. */
  readonly count: number;
  /** The reductions on the way. */
  readonly depth: number;
  /** The way has index arithmetic through which repetition cannot be seen, and so cannot be hoisted. */
  readonly irregular: boolean;
  /** It is a factor of a matrix product. */
  readonly factor: boolean;
}

/** Whether each element of a node costs a loop. */
function hasLoop({ operation: { kind } }: Node): boolean {
  return kind === 'reduce' || kind === 'matmul' || kind === 'call';
}

/** A part of complex numbers is read with gaps, which suits neither tiles nor a vendor's routine. */
function isPart({ operation }: Node): boolean {
  return 'operator' in operation && (operation.operator === 're' || operation.operator === 'im');
}

const loadCost = 2;
/** An array of so many bytes stays in a CPU's last cache from one kernel to the next. */
export const cachedBytes = 2 ** 24;
const deepestNesting = 4;
/** In operations. Mesa's time to compile a shader doubles with each loop: 10 take 0.4 s, and 14 take 6 s. */
const loopInMesa = 64;

/** A CPU's vectors convert floats to 32-bit integers only, so 64 bits take two conversions, and choices for the ends. */
const longConversionCost = 20;

function ownCost({ operation, dtype, inputs }: Node, { model }: DeviceLimits): number {
  if ('operator' in operation) return costIn(operation.operator, dtype);
  const isLongConversion = operation.kind === 'convert' && isLong(dtype) && isFloat(inputs[0].dtype);
  return model === 'scatter' && isLongConversion ? longConversionCost : Number(!isView(operation));
}

/** Rough work for one element of each node, with all that is below it fused in. A loop's result counts as a load. */
export function inlineCosts(order: readonly Node[], limits: DeviceLimits): Map<Node, number> {
  const costs = new Map<Node, number>();
  for (const node of order) {
    const { operation, inputs } = node;
    const below = [...new Set(inputs)].reduce(
      (sum, input) => sum + (input.size * 8 < node.size && 'operator' in operation ? 0 : (costs.get(input) as number)),
      0,
    );
    if (isUniform(node)) costs.set(node, 0);
    else if (operation.kind === 'parameter' || operation.kind === 'result' || hasLoop(node)) costs.set(node, loadCost);
    else costs.set(node, Math.min(below + ownCost(node, limits), 1000));
  }
  return costs;
}

/**
 * What a node adds to the length of a kernel. An emulated operator is long, so fewer of them share one. Inside a
 * reduction it is written twice: for the whole vectors, and for the rest.
 */
export function operationsIn(node: Node, uses: readonly Use[], limits: DeviceLimits): number {
  const { operation, inputs, dtype } = node;
  const types = [dtype, ...inputs.map((input) => input.dtype)];
  const emulated = types.find((type) => emulates(limits, type));
  const cost = 'operator' in operation ? costIn(operation.operator, emulated ?? dtype) : hasLoop(node) ? 6 : 0;
  // Of the operators on 64-bit integers, only powers and divisions are long.
  if (!emulated && !(limits.emulated && isLong(dtype) && cost >= 10))
    return uses.length * (limits.loopCutoff && hasLoop(node) ? loopInMesa : 1);
  return uses.reduce((sum, { depth }) => sum + Math.min(1 + (depth > 0 ? 10 : 5) * cost, 400), 0);
}

/** Whether a product needs the tiled template. One with a vector, or of which little is read, is a plain reduction. */
export function isHeavy({ operation, shape, size }: Node, uses: readonly Use[]): boolean {
  return operation.kind === 'matmul' && Math.min(...shape.slice(-2)) > 1 && uses.some(({ count }) => 2 * count > size);
}

function reasonToStoreLoop(node: Node, uses: readonly Use[]): string | undefined {
  const { operation, inputs, size } = node;
  // A statistic may be spread back over what it was taken from, as in softmax, but no further.
  const spread = operation.kind === 'reduce' ? inputs[0].size : size;
  if (uses.some(({ count, irregular, factor }) => factor || count > (irregular ? size : spread)))
    return cutReasons.repeated;
  if (new Set(uses.map(({ shift }) => shift)).size > 1) return cutReasons.shifted;
  if (uses.filter(({ count }) => count <= size).length > 1) return cutReasons.passes;
  if (uses.some(({ depth }) => depth >= deepestNesting)) return cutReasons.nested;
  return isHeavy(node, uses) && uses.some(({ depth, irregular }) => depth > 0 || irregular)
    ? cutReasons.tiled
    : undefined;
}

function fitsCache(node: Node, { model }: DeviceLimits): boolean {
  return model === 'scatter' && bytesOf(node) <= cachedBytes;
}

/** On a CPU, a function such as `exp` costs more than a load from the cache, however little memory its operands take. */
function isCachedFunction(node: Node, limits: DeviceLimits): boolean {
  return fitsCache(node, limits) && ownCost(node, limits) >= costIn('exp', node.dtype);
}

/** `usesByKernel` has a list for each kernel that reads the node. */
export function reasonToStore(
  node: Node,
  usesByKernel: readonly (readonly Use[])[],
  cost: number,
  limits: DeviceLimits,
): string | undefined {
  const { operation, size } = node;
  if (isView(operation) || operation.kind === 'index') return undefined;
  const loops = hasLoop(node);
  if (size > maxSize && !loops) return undefined;
  const repeats = usesByKernel.length - 1;
  // What each computation costs a CPU beyond two loads from its cache.
  const excess = fitsCache(node, limits) && !isBlownUp(node) ? cost - 2 * loadCost : -Infinity;
  if (repeats > 0 && (loops || cost * repeats > 12)) {
    if (loops || node.compactSize === size || cost > 100) return cutReasons.shared;
    if (isCachedFunction(node, limits) || excess * repeats > 40) return cutReasons.shared;
  }
  for (const uses of usesByKernel) {
    if (loops) return reasonToStoreLoop(node, uses);
    const shifts = new Set(uses.map(({ shift }) => shift)).size;
    if ((shifts - 1) * cost > 24) return cutReasons.shifted;
    if (uses.length > 16 || (uses.length - 1) * cost > 1500) return cutReasons.passes;
    // Two passes are those of a softmax, whose template keeps the values of a row between them.
    if (uses.length > 2 && node.compactSize < size && isCachedFunction(node, limits)) return cutReasons.passes;
    const wasted = ({ count }: Use): number => (count - size) * cost;
    if (uses.some((use) => use.factor && (isPart(node) || (cost > 12 && wasted(use) > 2 ** 24))))
      return cutReasons.factor;
    // A CPU gathers lane by lane, so a second load, or a choice between parts, costs it more than a launch does.
    const isJoin = operation.kind === 'update' || operation.kind === 'concat';
    const leastWaste = excess > (isJoin ? -loadCost : 0) ? 2 ** 20 : cost > 12 ? 2 ** 24 : Infinity;
    if (uses.some((use) => use.irregular && use.count > 4 * size && wasted(use) > leastWaste))
      return cutReasons.shifted;
  }
  return undefined;
}

/** How a kernel that reaches a node by `uses` reaches one of its inputs. `overwrites`: the node is written in place. */
export function usesOfInput(node: Node, position: number, uses: readonly Use[], overwrites: boolean): Use[] {
  const { operation, inputs, serial } = node;
  const input = inputs[position];
  const shifted = (changes: Partial<Use>): Use[] =>
    uses.map((use) => ({ ...use, shift: `${use.shift}${serial}.${position}/`, ...changes }));
  if (overwrites) return shifted({ count: input.size });
  switch (operation.kind) {
    case 'reshape': {
      return sameShape(squeezed(node.shape), squeezed(input.shape))
        ? [...uses]
        : uses.map((use) => ({ ...use, irregular: true }));
    }
    case 'view': {
      const moving = operation.axes.filter((_, axis) => input.shape[axis] > 1);
      const lengths = squeezed(input.shape);
      const broadcasts = moving.every(
        ({ step, axis }, i) => step === 1 && node.shape[axis] === lengths[i] && axis > (moving[i - 1]?.axis ?? -1),
      );
      return broadcasts ? [...uses] : shifted({});
    }
    case 'gather':
      return position === 0 ? shifted({ irregular: true }) : [...uses];
    case 'update':
      return position === 0 ? [...uses] : shifted({ irregular: true });
    case 'call':
    case 'concat':
    case 'window':
      return shifted({ irregular: true });
    case 'reduce':
    case 'matmul': {
      // The result is computed once, however it is spread afterwards.
      const results = Math.min(node.size, Math.max(...uses.map(({ count }) => count)));
      const length = operation.kind === 'reduce' ? input.size / node.size : inputs[0].shape[inputs[0].shape.length - 1];
      const depth = Math.max(...uses.map((use) => use.depth)) + 1;
      const pass = operation.kind === 'reduce' ? `${depth} ${input.shape}:${operation.axes}` : `${serial}.${position}`;
      return [
        {
          shift: uses[0].shift,
          pass,
          count: results * length,
          depth,
          irregular: uses.some((use) => use.irregular),
          factor: isHeavy(node, uses),
        },
      ];
    }
    default:
      return [...uses];
  }
}
