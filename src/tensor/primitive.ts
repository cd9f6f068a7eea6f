// How a library adds an operation: a name, its outputs' shapes and types, a body, and a derivative.
import { type StorageArray, createStorage } from '../core/dtype.ts';
import { sameShape } from '../core/shape.ts';
import { callPrimitive } from '../expr/calls.ts';
import { inEveryLane, joinLanes, splitLanes } from '../expr/lanes.ts';
import type { ArrayType, Lanes, Node, Primitive } from '../expr/node.ts';
import { isTaping } from '../expr/tape.ts';
import { type NodePrimitive, callOnNodes, withKey } from '../primitives/call.ts';
import { evaluate } from '../runtime/index.ts';
import type { Body, HostBody, NodesBody, Target } from '../scheduler/primitives/body.ts';
import { nodeOf, openScopes } from './operands/handle.ts';
import { Trace, activeTrace, record } from './operands/trace.ts';
import { peekAt } from './operations/reading.ts';
import { Tensor } from './tensor.ts';

export {
  type ElementScope,
  type Launcher,
  type RegistersScope,
  type Slot,
  type Target,
  asRoutine,
} from '../primitives/call.ts';

/** Fluent code, traced once for each plan. It sees no tensor but its inputs, makes none from data, and reads none. */
interface TensorsBody {
  readonly kind: 'tensors';
  expand(inputs: Tensor[], target: Target): Tensor[];
}

export interface TensorPrimitive extends Omit<NodePrimitive, 'body' | 'backward' | 'batch'> {
  readonly body: Exclude<Body, NodesBody> | TensorsBody;
  /** As a primitive's `backward`, on tensors. It must itself be differentiable, for higher orders. */
  readonly backward?: (
    inputs: Tensor[],
    outputs: Tensor[],
    cotangents: (Tensor | undefined)[],
    wanted: readonly boolean[],
  ) => (Tensor | undefined)[];
  /** As a primitive's `batch`, on tensors. */
  readonly batch?: (inputs: Tensor[], lanes: Lanes) => Tensor[] | undefined;
}

const tensorsOf = (nodes: readonly Node[]): Tensor[] => nodes.map((node) => new Tensor(node));

function traced(name: string, { expand }: TensorsBody): NodesBody {
  return {
    kind: 'nodes',
    expand: (inputs, target) => {
      const trace = new Trace(0);
      // Planning happens inside the user's code, whose scope must not dispose of these tensors.
      openScopes.push([]);
      try {
        const outputs = record(trace, () => expand(tensorsOf(inputs), target).map((output) => nodeOf(name, output)));
        if (trace.suppliers.length > 0) throw new TypeError(`the body of ${name} uses a value that is not an input`);
        return outputs;
      } finally {
        openScopes.pop();
      }
    },
  };
}

function onNodes({ name, backward }: TensorPrimitive): Primitive['backward'] {
  if (!backward) return undefined;
  return (inputs, outputs, cotangents, wanted) => {
    const given = cotangents.map((node) => node && new Tensor(node));
    return backward(tensorsOf(inputs), tensorsOf(outputs), given, wanted).map((found) => found && nodeOf(name, found));
  };
}

function batchOnNodes({ name, batch }: TensorPrimitive): Primitive['batch'] {
  return batch && ((inputs, lanes) => batch(tensorsOf(inputs), lanes)?.map((output) => nodeOf(name, output)));
}

/**
 * The batch rule of a primitive whose inputs and outputs all have a first axis of independent entries. `again` calls it on the
 * entries of all lanes.
 */
export function overEntries(
  again: (inputs: Tensor[], count: number) => Tensor[],
): NonNullable<TensorPrimitive['batch']> {
  return (inputs, lanes) => {
    const all = inEveryLane(
      inputs.map((input) => nodeOf('vmap', input)),
      lanes,
    );
    const outputs = again(tensorsOf(all.map((input) => joinLanes(input))), lanes.count);
    return tensorsOf(outputs.map((output) => splitLanes(nodeOf('vmap', output), lanes.count)));
  };
}

/** Lazy tensors for the outputs. */
export function call(primitive: TensorPrimitive, inputs: readonly Tensor[]): Tensor[] {
  const { name, body } = primitive;
  const nodes = inputs.map((input) => nodeOf(name, input));
  const lowered = body.kind === 'tensors' ? traced(name, body) : body;
  return tensorsOf(
    callOnNodes({ ...primitive, body: lowered, backward: onNodes(primitive), batch: batchOnNodes(primitive) }, nodes),
  );
}

/** Fluent code as one operation. It has no rules of its own for derivatives and batches. */
export interface Composite extends Pick<NodePrimitive, 'outputs' | 'work' | 'refusesEmulation'> {
  readonly build: (inputs: Tensor[]) => Tensor[];
}

interface Defined {
  readonly variant: string;
  readonly inputs: readonly ArrayType[];
  readonly primitive: Primitive;
}

/** By name, the newest first. To compare a few shapes is faster than to write them as a key. */
const composites = new Map<string, Defined[]>();
const compositesPerName = 16;

function haveTypes(nodes: readonly Node[], types: readonly ArrayType[]): boolean {
  return (
    nodes.length === types.length &&
    types.every(({ dtype, shape }, i) => nodes[i].dtype === dtype && sameShape(nodes[i].shape, shape))
  );
}

/**
 * Lazy tensors for the outputs of code that would make dozens of nodes at each call, and so runs once for each plan instead.
 * `define` runs once for the variant and the inputs' shapes and types. A tape or a trace sees the code's own nodes.
 */
export function callComposite(
  name: string,
  variant: string,
  inputs: readonly Node[],
  define: () => Composite,
): Tensor[] {
  if (activeTrace || isTaping()) return define().build(tensorsOf(inputs));
  const known = composites.get(name) ?? [];
  let found = known.find((defined) => defined.variant === variant && haveTypes(inputs, defined.inputs));
  if (!found) {
    const types = inputs.map(({ shape, dtype }) => ({ shape, dtype }));
    found = { variant, inputs: types, primitive: compositePrimitive(name, variant, define()) };
    composites.set(name, [found, ...known].slice(0, compositesPerName));
  }
  return tensorsOf(callPrimitive(found.primitive, inputs));
}

function compositePrimitive(name: string, variant: string, { build, ...rest }: Composite): Primitive {
  return withKey({
    ...rest,
    name,
    variant: `composite ${variant}`,
    body: traced(name, { kind: 'tensors', expand: build }),
  });
}

/** The same value, which is stored where it is computed, and not computed again by each kernel that reads it. */
export function stored(value: Tensor): Tensor {
  const outputs = [{ shape: value.shape, dtype: value.dtype }];
  return call(
    {
      name: 'stored',
      outputs,
      work: 0,
      body: { kind: 'stored' },
      backward: (_, __, given) => given,
      batch: (all) => all.map(stored),
    },
    [value],
  )[0];
}

/**
 * A lazy `true`, had by showing `status` to `raise`, which throws if something is wrong. What is to fail with it must
 * depend on it, through `where`. `raise` is kept with the plan, so `variant` must hold all that its message depends on.
 */
export function verified(
  name: string,
  status: Tensor,
  raise: (status: StorageArray) => void,
  variant: string = '',
  batch?: TensorPrimitive['batch'],
  fail?: HostBody['fail'],
): Tensor<'bool'> {
  const run = ([values]: readonly StorageArray[]): StorageArray[] => (
    raise(values),
    [createStorage('bool', 1).fill(1)]
  );
  const outputs = [{ shape: [], dtype: 'bool' }] as const;
  return call({ name, variant, outputs, work: status.size, body: { kind: 'host', run, fail }, batch }, [
    status,
  ])[0] as Tensor<'bool'>;
}

/** As `verified`, where `fail` throws for the first element of an `int32` status that is not 0. It fuses with small work. */
export function verifiedZero(
  name: string,
  status: Tensor,
  fail: (place: number, status: number) => never,
  variant: string,
  batch: TensorPrimitive['batch'],
): Tensor<'bool'> {
  const raise = (values: StorageArray): void => {
    const place = values.findIndex((value) => value !== 0);
    if (place >= 0) fail(place, values[place]);
  };
  return verified(name, status, raise, variant, batch, fail);
}

/**
 * Evaluates now, so that an error comes at the caller's line. Under `jit` it comes when the function is called, and on a
 * device that is read asynchronously from `toHost`.
 */
export function evaluateNow(operation: string, tensors: readonly Tensor[]): void {
  if (!activeTrace) evaluate(tensors.map((tensor) => nodeOf(operation, tensor)));
}

/** The elements of a tensor on which a shape or a count of steps depends. No gradient flows through them. */
export function peek(operation: string, tensor: Tensor): StorageArray {
  return peekAt(operation, nodeOf(operation, tensor));
}
