// The kernel IR: typed, structured, and in no dialect. Every renderer gives it exactly the meaning stated here.
import type { DType, HalfType } from '../core/dtype.ts';

/**
 * A scalar, or a short vector of 2, 4, 8 or 16 lanes. It is visible from its definition to the end of that block. Its
 * type is one that the table computes in: narrow types exist only in buffers.
 */
export interface Register {
  readonly id: number;
  readonly dtype: DType;
  readonly lanes: number;
}

/**
 * What every renderer implements. Instructions work lane by lane on operands of one type and width; the condition of
 * `select` is a `bool` of that width. Floats follow IEEE 754, and integers wrap. Complex numbers have the arithmetic,
 * `sqrt`, `round`, `isNaN` and NumPy's lexicographic order.
 */
export type Instruction =
  // Floats and integers. `minimum` and `maximum` give NaN if either operand is NaN, and either zero for 0 and -0.
  // `mad` is a * b + c, rounded once or twice.
  | 'add'
  | 'sub'
  | 'mul'
  | 'mad'
  | 'neg'
  | 'abs'
  | 'minimum'
  | 'maximum'
  // Floats. `round` takes halves to the even neighbour. `rsqrt` is 1 / sqrt, within 2 ulp.
  | 'div'
  | 'sqrt'
  | 'rsqrt'
  | 'floor'
  | 'ceil'
  | 'trunc'
  | 'round'
  | 'isNaN'
  // Unsigned integers; the divisor is never 0.
  | 'quotient'
  | 'remainder'
  // Integers. A shift count is less than the type's bits, and `shiftRight` keeps the sign of a signed type.
  | 'bitAnd'
  | 'bitOr'
  | 'bitXor'
  | 'shiftLeft'
  | 'shiftRight'
  // Floats and integers, giving `bool`. With a NaN only `ne` is true.
  | 'eq'
  | 'ne'
  | 'lt'
  | 'le'
  // `bool`.
  | 'and'
  | 'or'
  | 'xor'
  | 'not'
  // Any type: (condition, ifTrue, ifFalse).
  | 'select';

/**
 * Functions of floats, with C's meaning, lane by lane. A renderer uses its dialect's own where that is accurate and
 * defined everywhere, and otherwise the one that `maths/` writes in this IR. Complex numbers have those that NumPy has.
 */
export type MathsFunction =
  | 'cbrt'
  | 'exp'
  | 'exp2'
  | 'expm1'
  | 'log'
  | 'log2'
  | 'log10'
  | 'log1p'
  | 'sin'
  | 'cos'
  | 'tan'
  | 'asin'
  | 'acos'
  | 'atan'
  | 'sinh'
  | 'cosh'
  | 'tanh'
  | 'asinh'
  | 'acosh'
  | 'atanh'
  | 'erf'
  | 'erfc'
  // x/2 · erfc(-x/√2), which C lacks, and which loses its tail if it is composed from `erfc`.
  | 'gelu'
  | 'pow'
  | 'atan2'
  | 'hypot'
  | 'fmod';

/** An array of the kernel: one of its `buffers`, its `locals`, which a group shares, or an item's own `privates`. */
export interface Memory {
  readonly space: 'buffer' | 'local' | 'private';
  readonly index: number;
}

export type AtomicOperation = 'add' | 'sub' | 'min' | 'max' | 'and' | 'or' | 'xor' | 'exchange' | 'compareExchange';

/** Whose stores a barrier shows to the group: those to local memory, to buffers, or both. */
export type Fence = 'local' | 'global' | 'both';

export type Expression =
  /**
   * The same value in each lane. It may be NaN, infinite or -0; a `bool` is 0 or 1. As in a scalar, a complex number is
   * real, and 2^63 and 2^64 stand for the greatest 64-bit integers.
   */
  | { readonly kind: 'literal'; readonly value: number }
  /** One of the kernel's `scalars`. */
  | { readonly kind: 'scalar'; readonly index: number }
  /** An `int32`: this item's place in the launch or in its group, or its group's place in the launch. */
  | { readonly kind: 'id'; readonly of: 'global' | 'local' | 'group' }
  | { readonly kind: 'instruction'; readonly name: Instruction; readonly operands: readonly Register[] }
  | { readonly kind: 'maths'; readonly name: MathsFunction; readonly operands: readonly Register[] }
  /**
   * To the result's type. A float goes to an integer by truncation, and is undefined, but never a trap, when that does
   * not fit. Integers wrap into each other. Neither type is `bool` or complex.
   */
  | { readonly kind: 'convert'; readonly operand: Register }
  /** The half float nearest to a float, as a `float32`. */
  | { readonly kind: 'roundToHalf'; readonly half: HalfType; readonly operand: Register }
  /** The same bits in another type of the same size. Neither type is `bool` or complex. */
  | { readonly kind: 'bitcast'; readonly operand: Register }
  /** One half of the bits of a `float64` or a 64-bit integer, as an `int32`. */
  | { readonly kind: 'word'; readonly half: 'high' | 'low'; readonly operand: Register }
  /** The `float64` or 64-bit integer with these `int32` halves. */
  | { readonly kind: 'fromWords'; readonly high: Register; readonly low: Register }
  /** The complex number with this real and this imaginary part. */
  | { readonly kind: 'complex'; readonly operands: readonly Register[] }
  | { readonly kind: 'part'; readonly part: 're' | 'im'; readonly operand: Register }
  /** The first result of a function, lane by lane. Only `legalize` makes calls. */
  | { readonly kind: 'call'; readonly callee: KernelFunction; readonly operands: readonly Register[] }
  /** A later result of the call that defines the operand. */
  | { readonly kind: 'result'; readonly place: number; readonly operand: Register }
  /** `values[index]`, lane by lane. The index is an `int32` within range. */
  | { readonly kind: 'table'; readonly values: readonly number[]; readonly index: Register }
  /** A scalar in every lane. */
  | { readonly kind: 'splat'; readonly operand: Register }
  /** A vector of these scalars. */
  | { readonly kind: 'pack'; readonly operands: readonly Register[] }
  | { readonly kind: 'lane'; readonly operand: Register; readonly lane: number }
  /** Whether any lane of a `bool` is true. */
  | { readonly kind: 'any'; readonly operand: Register }
  /**
   * With a scalar index, as many consecutive elements as the result has lanes; `aligned` promises that the index is a
   * multiple of that count. With a vector index, one element for each lane. Indices are `int32`. A narrow
   * element is widened to the type that it computes in.
   */
  | { readonly kind: 'load'; readonly memory: Memory; readonly index: Register; readonly aligned: boolean }
  /** What a variable holds now. */
  | { readonly kind: 'read'; readonly variable: Register };

export type Statement =
  /** A register that never changes. */
  | { readonly kind: 'define'; readonly result: Register; readonly expression: Expression }
  /** A register that `assign` may change. It is used only through `read`. */
  | { readonly kind: 'declare'; readonly variable: Register; readonly value: Register }
  | { readonly kind: 'assign'; readonly variable: Register; readonly value: Register }
  /** Indexed as `load` is. A narrow element gets the value wrapped, or rounded to the nearest. */
  | {
      readonly kind: 'store';
      readonly memory: Memory;
      readonly index: Register;
      readonly value: Register;
      readonly aligned: boolean;
    }
  /**
   * Changes a 32-bit integer of a buffer or of local memory in one indivisible step. `result` is what it held before.
   * `compareExchange` stores only if that equals `expected`, and never fails otherwise.
   */
  | {
      readonly kind: 'atomic';
      readonly operation: AtomicOperation;
      readonly result: Register;
      readonly memory: Memory;
      readonly index: Register;
      readonly value: Register;
      readonly expected?: Register;
    }
  /** The condition is a scalar. */
  | { readonly kind: 'if'; readonly condition: Register; readonly body: Block }
  /** `for (counter = start; counter < end; counter += step)`, in scalar `int32`, with a positive step. */
  | {
      readonly kind: 'for';
      readonly counter: Register;
      readonly start: Register;
      readonly end: Register;
      readonly step: Register;
      readonly body: Block;
    }
  /** Runs its body until a `break` or a `return`. A loop that `legalize` made says how often that is. */
  | { readonly kind: 'loop'; readonly body: Block; readonly iterations?: number }
  /** Leaves the innermost `for` or `loop`. */
  | { readonly kind: 'break' }
  /** Ends this item's work. */
  | { readonly kind: 'return' }
  /**
   * Waits for the whole group, and shows it what each item stored. All items of a group reach it equally often: every
   * condition and bound on the way is the same for all of them, though it may have been loaded from memory.
   */
  | { readonly kind: 'barrier'; readonly fence: Fence };

export type Block = readonly Statement[];

/**
 * A pure function of scalars: it has no vectors, and no memory, ids or scalars of a kernel. Its `if` and `for` may depend on its
 * arguments; a renderer that runs it on several lanes at once masks their assignments.
 */
export interface KernelFunction {
  readonly name: string;
  readonly parameters: readonly Register[];
  /** Only emulated `float64` needs any. */
  readonly privates: Kernel['privates'];
  readonly body: Block;
  /** One, two or four, of one type. */
  readonly results: readonly Register[];
}

export interface KernelBuffer {
  readonly dtype: DType;
  readonly written: boolean;
  /** `legalize` has split its elements and doubled its indices, which may so have wrapped and count as unsigned. */
  readonly split?: true;
}

export interface Kernel {
  /**
   * No written buffer is passed twice. Except under the `map` model it may be read too: an item sees what it held at the
   * launch, its own stores, and its group's after a barrier. Elements lie as in a `StorageArray`.
   */
  readonly buffers: readonly KernelBuffer[];
  readonly scalars: readonly DType[];
  readonly locals: readonly { readonly dtype: DType; readonly length: number }[];
  /** Like local memory, they start with undefined contents. */
  readonly privates: readonly { readonly dtype: DType; readonly length: number }[];
  /** Items in a group. A launch runs whole groups, and the body itself guards against items past the end. */
  readonly groupSize: number;
  /** A hint: the 32-bit registers that an item should keep within, so that more groups run at once. */
  readonly registers?: number;
  /** A promise that an item loads from a written buffer only what it has stored there itself. */
  readonly readsOwnStores?: true;
  readonly body: Block;
}

/** The registers that an expression reads. */
export function operandsOf(expression: Expression): readonly Register[] {
  switch (expression.kind) {
    case 'literal':
    case 'scalar':
    case 'id':
      return [];
    case 'instruction':
    case 'maths':
    case 'pack':
    case 'complex':
    case 'call':
      return expression.operands;
    case 'convert':
    case 'roundToHalf':
    case 'part':
    case 'result':
    case 'bitcast':
    case 'word':
    case 'splat':
    case 'lane':
    case 'any':
      return [expression.operand];
    case 'fromWords':
      return [expression.high, expression.low];
    case 'table':
    case 'load':
      return [expression.index];
    case 'read':
      return [expression.variable];
  }
}

/** The same expression of other registers, given in the order of `operandsOf`. */
export function withOperands(expression: Expression, operands: readonly Register[]): Expression {
  if ('operands' in expression) return { ...expression, operands };
  if ('operand' in expression) return { ...expression, operand: operands[0] };
  if (expression.kind === 'fromWords') return { ...expression, high: operands[0], low: operands[1] };
  if (expression.kind === 'table' || expression.kind === 'load') return { ...expression, index: operands[0] };
  return expression.kind === 'read' ? { ...expression, variable: operands[0] } : expression;
}

/** The registers that a statement reads itself, apart from those in its body. */
export function usesOf(statement: Statement): readonly Register[] {
  switch (statement.kind) {
    case 'define':
      return operandsOf(statement.expression);
    case 'declare':
    case 'assign':
      return [statement.value];
    case 'store':
      return [statement.index, statement.value];
    case 'atomic':
      return [statement.index, statement.value, ...(statement.expected ? [statement.expected] : [])];
    case 'if':
      return [statement.condition];
    case 'for':
      return [statement.start, statement.end, statement.step];
    case 'loop':
    case 'break':
    case 'return':
    case 'barrier':
      return [];
  }
}

/** Visits each statement of a block and of the blocks inside it, in order. */
export function forEachStatement(block: Block, visit: (statement: Statement) => void): void {
  for (const statement of block) {
    visit(statement);
    if ('body' in statement) forEachStatement(statement.body, visit);
  }
}

/** Whether the test holds for any statement of a block or of the blocks inside it. */
export function someStatement(block: Block, test: (statement: Statement) => boolean): boolean {
  return block.some((statement) => test(statement) || ('body' in statement && someStatement(statement.body, test)));
}

export function contains(block: Block, kind: Statement['kind']): boolean {
  return someStatement(block, (statement) => statement.kind === kind);
}

/** Whether a block has a `break` that leaves the loop around it. */
export function breaksOut(block: Block): boolean {
  return block.some(
    (statement) => statement.kind === 'break' || (statement.kind === 'if' && breaksOut(statement.body)),
  );
}

/** Whether an expression reads memory that the kernel may change. */
export function loadsMutable({ buffers }: Kernel, expression: Expression): boolean {
  if (expression.kind !== 'load') return false;
  return expression.memory.space !== 'buffer' || buffers[expression.memory.index].written;
}
