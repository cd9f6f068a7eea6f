// What the printer asks of a language. Every operand that a dialect gets is a name or a literal, so it may be repeated
// and needs no brackets; every expression that it returns stands alone on the right of a declaration.
import type { FloatType } from '../../core/dtype.ts';
import type { AtomicOperation, Fence, Instruction, MathsFunction, Memory, Statement } from '../../kernel/ir.ts';
import type { NativeType, StoredType } from '../../kernel/legalize/native.ts';

/** One scalar instruction. `dtype` is the operands' type; for `select`, that of the branches. */
export type InstructionSyntax = (dtype: NativeType, a: string, b: string, c: string) => string;

/** `lanes` consecutive elements from `index` on. A gather or a scatter comes as one access of one lane per element. */
export interface Access {
  readonly memory: Memory;
  /** The type of the elements. */
  readonly dtype: StoredType;
  /** Whether the index counts as unsigned. */
  readonly unsigned: boolean;
  readonly index: string;
  readonly lanes: number;
  /** Whether the index is a multiple of `lanes`. False for one lane. */
  readonly aligned: boolean;
  /** A name of this access alone, and the prefix of as many more as the dialect needs. */
  readonly temporary: string;
}

export interface Loaded {
  /** Statements that come first, such as the fetch of a whole vector. */
  readonly setup?: readonly string[];
  /** An expression for each lane. */
  readonly lanes: readonly string[];
}

export interface AtomicAccess extends Pick<Access, 'memory' | 'index' | 'temporary'> {
  readonly operation: AtomicOperation;
  /** The value, after the expected one if there is one. */
  readonly operands: readonly string[];
}

interface TypedName {
  readonly name: string;
  readonly dtype: NativeType;
}

/** An instruction, or a call of any of the maths functions. */
export type Computation = Instruction | 'maths';

/** Statements end in their semicolon. A head is what precedes the opening brace of a block. */
export interface Dialect {
  /** Whether the float32 functions of `kernel/maths` may compute in float64. */
  readonly float64: boolean;
  /** Whether literals are written where they are used. If not, each gets a name, out of reach of constant folding. */
  readonly inlinesLiterals: boolean;
  readonly instructions: Readonly<Record<Instruction, InstructionSyntax>>;
  /** Cheaper forms for the functions of `kernel/maths`, which allow for inexact division and look after NaN themselves. */
  readonly plainInstructions?: Readonly<Partial<Record<Instruction, InstructionSyntax>>>;

  /**
   * For a compiler that rewrites pairs of float instructions as if they were exact: the operands of `consumer`, some
   * wrapped to prevent that. `producers` gives the instruction, if any, that made each.
   */
  shield?(
    consumer: Computation,
    operands: readonly string[],
    producers: readonly (Computation | undefined)[],
  ): string[];
  /** Any value of the type: NaN, infinities, -0 and the least `int32` too. In brackets if it has a sign. */
  literal(dtype: NativeType, value: number): string;
  /** The dialect's own function, or undefined to have the one in `kernel/maths` printed and called. */
  maths(name: MathsFunction, dtype: FloatType, operands: readonly string[]): string | undefined;
  convert(from: NativeType, to: NativeType, operand: string): string;
  bitcast(from: NativeType, to: NativeType, operand: string): string;
  /** These three are for hardware that has `float64`, or `float16` in memory. */
  word?(half: 'high' | 'low', operand: string): string;
  fromWords?(high: string, low: string): string;
  roundToFloat16?(operand: string): string;
  id(of: 'global' | 'local' | 'group'): string;
  scalar(index: number, dtype: NativeType): string;

  /** The declaration, outside any function, of a constant array. */
  table(name: string, dtype: NativeType, values: readonly number[]): string;
  /** One element of such an array. */
  lookup(table: string, dtype: NativeType, index: string): string;

  load(access: Access): Loaded;
  /** Statements that store one value for each lane. */
  store(access: Access, values: readonly string[]): readonly string[];
  /** Its one lane is what the element held. */
  atomic(access: AtomicAccess): Loaded;
  barrier(fence: Fence): string;
  /**
   * For a compiler that wants proof that a whole group takes the same way to a barrier: `value`, which is the condition or
   * the bound at `position` among the uses of `control`, in a form that gives it. Undefined where none is needed.
   */
  agreed?(control: Statement, position: number, value: string, temporary: string): Loaded | undefined;

  /** A vector whose components are `x`, `y`, `z` and `w`. It carries the results of a function that has several. */
  vector(dtype: NativeType, components: readonly string[]): string;
  /** Declares a name that never changes, of a scalar or of such a vector. */
  constant(name: string, dtype: NativeType, value: string, components?: number): string;
  /** Declares a private array. */
  array(memory: Memory, dtype: StoredType, length: number): string;
  /** Declares a name that `name = value;` changes. */
  variable(name: string, dtype: NativeType, value: string): string;
  /** Declares a `bool` that is used after a later barrier, where that needs a form of its own. */
  readonly carriedBool?: (name: string, value: string) => string;
  forHead(counter: string, start: string, end: string, step: string): string;
  functionHead(name: string, parameters: readonly TypedName[], result: NativeType, components?: number): string;
}
