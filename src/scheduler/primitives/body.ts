// The ways in which a library can say what its primitive does. Each is asked once for a plan, not once for a run.
import type { Device, DeviceLimits } from '../../backends/device.ts';
import type { RoutineCalls, RoutineName } from '../../backends/routines.ts';
import type { DType, StorageArray } from '../../core/dtype.ts';
import type { SizeClass, TemplateName } from '../../database/row.ts';
import type { Graph } from '../../expr/graph.ts';
import type { Node, Primitive } from '../../expr/node.ts';
import type { Builder } from '../../kernel/builder.ts';
import type { KernelArray, NamedKernel } from '../../kernel/named.ts';
import type { Value } from '../../kernel/value.ts';
import type { Argument, Direct } from '../templates/launch.ts';
import type { TuningOf } from '../templates/parameters.ts';
import type { Slot } from '../terms/term.ts';

/** What a body may know of the device that it is written for. */
export interface Target {
  readonly limits: DeviceLimits;
  /** Whether a vendor's library with this routine is installed and allowed. */
  hasRoutine(name: RoutineName, dtype: DType): boolean;
  /** A template's parameters, from the database. */
  tuning<Template extends TemplateName>(template: Template, dtype: DType, size: SizeClass): TuningOf<Template>;
}

/** Takes the launches of one step, in order. Outputs and scratch start with undefined contents. */
export interface Launcher extends Target {
  /** Dense and row-major. Inputs must not be written. */
  readonly inputs: readonly Slot[];
  readonly outputs: readonly Slot[];
  /** The body's `numbers`, to be passed as scalars. */
  readonly numbers: readonly Argument[];
  /** An array that lives as long as the step. */
  scratch(dtype: DType, size: number): Slot;
  /** Fills such arrays from the host, in each run. */
  upload(slots: readonly Slot[], values: () => readonly StorageArray[]): void;
  /** One kernel may be launched many times. `work` is a rough count of operations, by which the CPU shares it out. */
  launch<Array extends string, Scalar extends string>(
    kernel: NamedKernel<Array, Scalar>,
    args: NoInfer<Record<Array, Slot> & Record<Scalar, Argument>>,
    extent: {
      readonly groups: number;
      readonly work: number;
      readonly iterations?: number;
      readonly tuning?: TuningOf<TemplateName>;
    },
  ): void;
  /** The target must have the routine. */
  routine<Name extends RoutineName>(name: Name, dtype: DType, buffers: readonly Slot[], call: RoutineCalls[Name]): void;
  /** Work that is no generated kernel, for a body that has its own `device`. `key` is equal where the code is. */
  direct(work: Direct & { key: string; buffers: readonly Slot[]; scalars: readonly Argument[] }): void;
}

/** What the code of one element is written with. */
export interface ElementScope extends Pick<Target, 'limits'> {
  readonly k: Builder;
  /** The element's place along each axis, as scalars that are within range. */
  readonly index: readonly Value[];
  /**
   * More than 1 only for a body with a `laneAxis`. It then gives a vector of so many consecutive elements along that, from
   * an index that is a multiple of the lanes. Those after the first may lie past the end, and must do no harm.
   */
  readonly lanes: number;
  readonly inputs: readonly KernelArray[];
  /** A whole number as a kernel argument, so that the kernel serves other sizes too. */
  size(name: string, value: number): Value;
}

/** Other nodes, which are fused and cut like any. They may hold calls and constants, but no data. */
export interface NodesBody {
  readonly kind: 'nodes';
  expand(inputs: readonly Node[], target: Target): Node[];
}

/** Launches of its own, on inputs that are stored first. A device whose items cannot store anywhere leaves it to the CPU. */
export interface KernelsBody {
  readonly kind: 'kernels';
  /** So many of the last inputs are plain numbers, which reach the kernels as scalars. */
  readonly numbers?: number;
  /** The one device that can run it, whichever is chosen for the work around it. */
  readonly device?: Device;
  /** Why a device cannot or should not run it, in place of the usual rule. The CPU then does, and is not asked. */
  refuses?(target: Target): string | undefined;
  emit(launcher: Launcher): void;
}

/** One output, of which any element can be had alone, from inputs that are stored first. It fuses with what reads it. */
export interface ElementBody {
  readonly kind: 'element';
  /** The most loop iterations of one element, for devices that limit them. */
  readonly iterations: number;
  /** The axis along which it can give a vector of elements at once. */
  readonly laneAxis?: number;
  /** They lay out the kernel that it is fused into, in place of that kernel's own. `unroll` is for the body alone. */
  readonly tuning?: TuningOf<'sparse'>;
  element(scope: ElementScope): Value;
}

/** What the code of one entry of a batch is written with. */
export interface RegistersScope {
  readonly k: Builder;
  /** The entries that it works on at once. A value that is the same for all of them may be a scalar. */
  readonly lanes: number;
}

/**
 * Unrolled code for one entry of a batch, which the first axis of each input and output counts. An entry's elements are in
 * row-major order. No lane's result may depend on another lane. It fuses with small work on both sides.
 */
export interface RegistersBody {
  readonly kind: 'registers';
  /** Rough counts for one entry: the instructions that are written, and the most loop iterations. */
  readonly instructions: number;
  readonly iterations: number;
  compute(scope: RegistersScope, inputs: readonly (readonly Value[])[]): Value[][];
}

/** JavaScript, at each run, on copies of the inputs. It may throw, and so is how a value becomes an error. */
export interface HostBody {
  readonly kind: 'host';
  run(inputs: readonly StorageArray[]): StorageArray[];
  /**
   * It is a check: it throws this for the first element of its one `int32` input that is not 0, and else gives `true`. A
   * kernel in registers may so go on, and have the error raised when it has ended.
   */
  readonly fail?: (place: number, status: number) => never;
}

/** Its one input, which is then stored and not computed again by each kernel that reads it. It launches nothing. */
interface StoredBody {
  readonly kind: 'stored';
}

/**
 * A graph that runs `length` times. The inputs are the first state, the arrays whose rows the turns take, and what all turns
 * share. The graph takes the row's number and then those, and gives the next state and the turn's outputs, which are stacked.
 */
export interface LoopBody {
  readonly kind: 'loop';
  readonly graph: Graph;
  /** The counts of the inputs that are state, that give rows, and, at the end, that are plain numbers. */
  readonly state: number;
  readonly rows: number;
  readonly numbers: number;
  /** At least 1. */
  readonly length: number;
  readonly reverse: boolean;
  /** The first part of the state is a `bool`, and the loop ends once that is false. It has no rows and no stacked outputs. */
  readonly conditional: boolean;
}

/** One graph of the inputs, or two: then the first input is a `bool`, and the first graph runs on the others if it is true. */
export interface BranchBody {
  readonly kind: 'branch';
  readonly graphs: readonly Graph[];
  /** So many of the last inputs are plain numbers. */
  readonly numbers: number;
}

export type Body =
  StoredBody | NodesBody | KernelsBody | ElementBody | RegistersBody | HostBody | LoopBody | BranchBody;

/** Every primitive has a body. */
export interface Implemented extends Primitive {
  readonly body: Body;
  /** For a body of nodes: it is a long chain of small steps, which the CPU runs faster than a device that emulates its type. */
  readonly refusesEmulation?: true;
}

/** The body of a call, or of the call that a result comes from. */
export function bodyOf(node: Node): Body | undefined {
  const { operation } = node.operation.kind === 'result' ? node.inputs[0] : node;
  return operation.kind === 'call' ? (operation.primitive as Implemented).body : undefined;
}

/** Whether a node is a call that makes a step by itself. */
export function isWholeCall(node: Node): boolean {
  return node.operation.kind === 'call' && bodyOf(node)?.kind !== 'element';
}

/** The inputs of a call that are arrays. */
export function arraysOf(call: Node): readonly Node[] {
  const body = bodyOf(call);
  return body && 'numbers' in body && body.numbers ? call.inputs.slice(0, -body.numbers) : call.inputs;
}
