// The IR's arithmetic in a shading language, whose compiler may assume that no value is NaN or infinite, regroup sums
// and products, and divide by multiplying with a reciprocal. What it must not see through goes by way of the bits.
import type { NativeType } from '../../kernel/legalize/native.ts';
import type { Computation, Dialect } from '../source/dialect.ts';

/** Where GLSL and WGSL differ. Operands may be any expression. */
export interface ShaderSyntax extends Pick<Dialect, 'bitcast' | 'constant' | 'functionHead'> {
  typeName(dtype: NativeType, components?: number): string;
  /** A `uint32` that is 0 at run time, which the compiler cannot know. */
  readonly zero: string;
  readonly and: string;
  readonly or: string;
  readonly roundToEven: string;
  select(condition: string, ifTrue: string, ifFalse: string): string;
  multiplyAdd(a: string, b: string, c: string): string;
  /** Whether that is a built-in. If not, a compiler may fuse it in one kernel and not in the next. */
  readonly hasFma: boolean;
}

type Arithmetic = Pick<
  Dialect,
  'float64' | 'instructions' | 'plainInstructions' | 'shield' | 'literal' | 'maths' | 'convert' | 'lookup' | 'vector'
>;

/** The types that `legalize` leaves to a shader. */
export type ShaderType = Exclude<NativeType, 'float64'>;

/** The bits of a value as a `uint32` literal. Tables hold these, since no literal spells NaN or infinity. */
export function bitsLiteral(dtype: NativeType, value: number): string {
  const bits = dtype === 'float32' ? new Uint32Array(Float32Array.of(value).buffer)[0] : value >>> 0;
  return `0x${bits.toString(16)}u`;
}

/** The value of a type that a `uint32` holds the bits of. */
export function fromBits(syntax: ShaderSyntax, dtype: NativeType, bits: string): string {
  if (dtype === 'uint32') return bits;
  return dtype === 'bool' ? `${bits} != 0u` : syntax.bitcast('uint32', dtype, bits);
}

/** Some drivers round twice from 2^31 on. So such a value is halved, with its last bit kept, and converted as signed. */
function floatOfUnsigned({ typeName }: ShaderSyntax, value: string): string {
  const [float, top] = [typeName('float32'), `(${value} >> 31u)`];
  return `${float}(${typeName('int32')}((${value} >> ${top}) | (${value} & ${top}))) * ${float}(${top} + 1u)`;
}

/** Calls the functions of `supportFunctions`. */
export function shaderArithmetic(syntax: ShaderSyntax): Arithmetic {
  return {
    float64: false,
    instructions: instructionsOf(syntax),
    plainInstructions: plainInstructionsOf(syntax),
    shield,
    literal: (dtype, value) => literal(syntax, dtype, value),
    maths: () => undefined,
    convert: (from, to, operand) =>
      from === 'uint32' && to === 'float32' ? floatOfUnsigned(syntax, operand) : `${syntax.typeName(to)}(${operand})`,
    vector: (dtype, components) => `${syntax.typeName(dtype, components.length)}(${components.join(', ')})`,
    lookup: (table, dtype, index) => fromBits(syntax, dtype, `${table}[${index}]`),
  };
}

function literal(syntax: ShaderSyntax, dtype: NativeType, value: number): string {
  if (dtype === 'bool') return String(value !== 0);
  if (dtype === 'uint32') return `${value}u`;
  if (dtype === 'int32') {
    return value === -(2 ** 31) ? '(-2147483647 - 1)' : value < 0 ? `(${value})` : String(value);
  }
  const text = decimalOf(value);
  if (text === undefined) return fromBits(syntax, dtype, `${bitsLiteral(dtype, value)} ^ ${syntax.zero}`);
  return value < 0 ? `(${text})` : text;
}

/**
 * The shortest text of a float that is safe to show a compiler. Zero, subnormals and non-finite values invite wrong
 * folding or do not parse, and a translator that prints eight digits would change a float that needs nine.
 */
function decimalOf(value: number): string | undefined {
  if (!(Math.abs(value) >= 2 ** -126 && Math.abs(value) < 2 ** 127)) return undefined;
  for (let digits = 1; digits <= 8; digits++) {
    const decimal = Number(value.toPrecision(digits));
    if (Math.fround(decimal) !== value) continue;
    return /[.e]/.test(String(decimal)) ? String(decimal) : `${decimal}.0`;
  }
  return undefined;
}

/** Instructions that end in a sum (as a Newton step does), those that may end in a product, and those that a compiler sees through. */
const sums: readonly (Computation | undefined)[] = ['add', 'sub', 'mad', 'div', 'sqrt', 'rsqrt'];
const products: readonly (Computation | undefined)[] = ['mul', 'maths'];
const transparent: readonly Computation[] = ['neg', 'abs', 'select'];

/** Whether a compiler could contract or regroup an operand's last operation with its consumer. */
function wouldMerge(producer: Computation | undefined, consumer: Computation, position: number): boolean {
  const computes = sums.includes(consumer) || products.includes(consumer) || transparent.includes(consumer);
  if (!sums.includes(producer)) return computes && products.includes(producer);
  // A sum is safe as a factor, and a chain of `mad` is left at full speed.
  return computes && consumer !== 'mul' && !(consumer === 'mad' && (position < 2 || producer === 'mad'));
}

/** Has each operation round by itself: it keeps `a * b + c`, `(a + b) - a`, `a - a` and `(a * b) * c` as they are written. */
const shield: Dialect['shield'] = (consumer, operands, producers) =>
  operands.map((operand, position) => {
    const cancels = consumer === 'sub' && position === 1 && operand === operands[0];
    return cancels || wouldMerge(producers[position], consumer, position) ? `opaque(${operand})` : operand;
  });

function plainInstructionsOf({ multiplyAdd }: ShaderSyntax): Dialect['plainInstructions'] {
  return {
    mad: (dtype, a, b, c) => (dtype === 'float32' ? multiplyAdd(a, b, c) : `${a} * ${b} + ${c}`),
    div: (_, a, b) => `${a} / ${b}`,
    sqrt: (_, a) => `sqrt(${a})`,
    lt: (_, a, b) => `${a} < ${b}`,
    le: (_, a, b) => `${a} <= ${b}`,
    abs: (dtype, a) => (dtype === 'uint32' ? a : `abs(${a})`),
  };
}

function instructionsOf(syntax: ShaderSyntax): Dialect['instructions'] {
  const { and, or, select } = syntax;
  const onBits = (a: string, operation: string): string =>
    syntax.bitcast('uint32', 'float32', `${syntax.bitcast('float32', 'uint32', a)} ${operation}`);
  const compare = (dtype: NativeType, a: string, operator: string, b: string): string =>
    dtype === 'float32' ? `(${a} ${operator} ${b}) ${and} !unordered(${a}, ${b})` : `${a} ${operator} ${b}`;
  const extreme = (dtype: NativeType, name: string, a: string, b: string): string =>
    dtype === 'float32'
      ? select(`unordered(${a}, ${b})`, `abs(${a}) + abs(${b})`, `${name}(${a}, ${b})`)
      : `${name}(${a}, ${b})`;
  const unsigned = syntax.typeName('uint32');
  return {
    add: (_, a, b) => `${a} + ${b}`,
    sub: (_, a, b) => `${a} - ${b}`,
    mul: (_, a, b) => `${a} * ${b}`,
    mad(dtype, a, b, c) {
      if (dtype !== 'float32') return `${a} * ${b} + ${c}`;
      return syntax.hasFma ? syntax.multiplyAdd(a, b, c) : `opaque(${a} * ${b}) + ${c}`;
    },
    // NVIDIA's compiler can lose an integer negation that it folds into a minimum or a maximum.
    neg: (dtype, a) =>
      dtype === 'float32'
        ? onBits(a, '^ 0x80000000u')
        : `${syntax.typeName(dtype)}((0u - ${unsigned}(${a})) ^ ${syntax.zero})`,
    abs: (dtype, a) => (dtype === 'float32' ? onBits(a, '& 0x7fffffffu') : dtype === 'int32' ? `abs(${a})` : a),
    minimum: (dtype, a, b) => extreme(dtype, 'min', a, b),
    maximum: (dtype, a, b) => extreme(dtype, 'max', a, b),
    div: (_, a, b) => `divide(${a}, ${b})`,
    sqrt: (_, a) => `squareRoot(${a})`,
    rsqrt: (_, a) => `divide(1.0, squareRoot(${a}))`,
    floor: (_, a) => `floor(${a})`,
    ceil: (_, a) => `ceil(${a})`,
    trunc: (_, a) => `trunc(${a})`,
    round: (_, a) => `${syntax.roundToEven}(${a})`,
    isNaN: (_, a) => `isNotANumber(${a})`,
    quotient: (_, a, b) => `${a} / ${b}`,
    remainder: (_, a, b) => `${a} % ${b}`,
    bitAnd: (_, a, b) => `${a} & ${b}`,
    bitOr: (_, a, b) => `${a} | ${b}`,
    bitXor: (_, a, b) => `${a} ^ ${b}`,
    shiftLeft: (_, a, b) => `${a} << ${unsigned}(${b})`,
    shiftRight: (_, a, b) => `${a} >> ${unsigned}(${b})`,
    eq: (dtype, a, b) => compare(dtype, a, '==', b),
    ne: (dtype, a, b) => `!(${compare(dtype, a, '==', b)})`,
    lt: (dtype, a, b) => compare(dtype, a, '<', b),
    le: (dtype, a, b) => compare(dtype, a, '<=', b),
    and: (_, a, b) => `${a} ${and} ${b}`,
    or: (_, a, b) => `${a} ${or} ${b}`,
    xor: (_, a, b) => `${a} != ${b}`,
    not: (_, a) => `!${a}`,
    select: (_, condition, ifTrue, ifFalse) => select(condition, ifTrue, ifFalse),
  };
}
