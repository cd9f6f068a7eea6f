import { type FloatType, bytesPerElement, isFloat, isNarrow } from '../../core/dtype.ts';
import type { MathsFunction, Memory } from '../../kernel/ir.ts';
import type { NativeType, StoredType } from '../../kernel/legalize/native.ts';
import type { Access, Dialect, Loaded } from '../source/dialect.ts';
import type { Flavour } from './flavour.ts';
import { instructionsOf } from './instructions.ts';
import { bitTypes, bitsOf, elementType, literal, storedTypes } from './literals.ts';

/** The widest load or store that GPUs have. */
const vectorBytes = 16;

export function memoryName({ space, index }: Memory): string {
  return `${{ buffer: 'b', local: 'shared', private: 'own' }[space]}${index}`;
}

export function scalarName(index: number): string {
  return `s${index}`;
}

const typeName = (dtype: NativeType, components: number = 1): string =>
  dtype === 'bool' ? 'bool' : `${storedTypes[dtype]}${components > 1 ? components : ''}`;

/** Built-ins with a long path for rare arguments. A copy for each lane makes a compile take five times as long. */
const bulky: readonly MathsFunction[] = ['sin', 'cos', 'tan', 'pow', 'fmod'];

/** `wrappers` gains the definition of each function that stands for a built-in. */
export function cDialect(flavour: Flavour, wrappers: Set<string>): Dialect {
  const builtIn = (name: MathsFunction, dtype: FloatType, arity: number): string => {
    const faster = dtype === 'float32' ? flavour.faster?.[name] : undefined;
    if (!faster && !bulky.includes(name)) return flavour.maths(name, dtype);
    const type = storedTypes[dtype];
    const names = ['a', 'b'].slice(0, arity);
    const head = `${type} call_${name}_${type}(${names.map((parameter) => `${type} ${parameter}`).join(', ')})`;
    wrappers.add(
      faster
        ? `${flavour.function} inline ${head} {\n  ${faster}\n}`
        : `${flavour.function} ${flavour.outOfLine} ${head} { return ${flavour.maths(name, dtype)}(${names.join(', ')}); }`,
    );
    return `call_${name}_${type}`;
  };
  const convertHalf = (direction: 'widen' | 'narrow', operand: string): string => {
    const bits = elementType(flavour, 'float16');
    const [from, to] = direction === 'widen' ? [bits, 'float'] : ['float', bits];
    wrappers.add(`${flavour.function} inline ${to} ${direction}_half(${from} a) { ${flavour.float16[direction]} }`);
    return `${direction}_half(${operand})`;
  };
  const toStored = (dtype: StoredType, value: string): string => {
    if (dtype === 'float16') return convertHalf('narrow', value);
    return isNarrow(dtype) ? `(${elementType(flavour, dtype)})${value}` : value;
  };
  return {
    float64: flavour.float64,
    inlinesLiterals: true,
    instructions: instructionsOf(flavour),
    literal: (dtype, value) => literal(flavour, dtype, value),
    maths: (name, dtype, operands) =>
      name === 'gelu' || flavour.faulty[dtype]?.includes(name)
        ? undefined
        : `${builtIn(name, dtype, operands.length)}(${operands.join(', ')})`,
    convert: (from, to, operand) =>
      isFloat(from) && !isFloat(to)
        ? flavour.truncate(storedTypes[from], storedTypes[to], operand)
        : `(${storedTypes[to]})${operand}`,
    bitcast: (from, to, operand) =>
      isFloat(from) === isFloat(to)
        ? `(${storedTypes[to]})${operand}`
        : flavour.reinterpret(storedTypes[from], storedTypes[to], operand),
    word(half, operand) {
      const bits = flavour.reinterpret('double', 'ulong', operand);
      return half === 'high' ? `(int)(${bits} >> 32)` : `(int)${bits}`;
    },
    fromWords: (high, low) => flavour.reinterpret('ulong', 'double', `(ulong)(uint)${high} << 32 | (uint)${low}`),
    roundToFloat16: (operand) => convertHalf('widen', convertHalf('narrow', operand)),
    id: (of) => `(int)${flavour.ids[of]}`,
    scalar: (index, dtype) => (dtype === 'bool' ? `${scalarName(index)} != 0` : scalarName(index)),

    // A table holds the bits of floats, since NaN and the infinities have no spelling that is a constant everywhere.
    table(name, dtype, values) {
      const type = isFloat(dtype) ? bitTypes[dtype] : storedTypes[dtype];
      const items = values.map((value) => (isFloat(dtype) ? bitsOf(dtype, value) : literal(flavour, dtype, value)));
      return `${flavour.table} ${type} ${name}[${values.length}] = {${items.join(', ')}};`;
    },
    lookup: (table, dtype, index) =>
      isFloat(dtype)
        ? flavour.reinterpret(bitTypes[dtype], storedTypes[dtype], `${table}[${index}]`)
        : `${table}[${index}]`,

    load(access) {
      const { setup, lanes } = load(flavour, access);
      return { setup, lanes: access.dtype === 'float16' ? lanes.map((bits) => convertHalf('widen', bits)) : lanes };
    },
    store: (access, values) =>
      store(
        flavour,
        access,
        values.map((value) => toStored(access.dtype, value)),
      ),
    atomic: ({ operation, memory, index, operands }) => ({
      lanes: [`${flavour.atomics[operation]}(${memoryName(memory)} + ${index}, ${operands.join(', ')})`],
    }),
    barrier: flavour.barrier,

    vector: (dtype, components) => flavour.vector(typeName(dtype, components.length), components),
    constant: (name, dtype, value, components) => `const ${typeName(dtype, components)} ${name} = ${value};`,
    array: (memory, dtype, length) => `${storedTypes[dtype]} ${memoryName(memory)}[${length}];`,
    variable: (name, dtype, value) => `${typeName(dtype)} ${name} = ${value};`,
    carriedBool: flavour.losesCarriedBools ? (name, value) => `volatile bool ${name} = ${value};` : undefined,
    forHead: (counter, start, end, step) =>
      `for (int ${counter} = ${start}; ${counter} < ${end}; ${counter} += ${step})`,
    functionHead(name, parameters, result, components) {
      const list = parameters.map((parameter) => `${typeName(parameter.dtype)} ${parameter.name}`);
      return `${flavour.function} ${typeName(result, components)} ${name}(${list.join(', ')})`;
    },
  };
}

/** An access as the pieces that one instruction moves: each of `width` lanes, at a place that can be read or assigned. */
function piecesOf(
  flavour: Flavour,
  access: Access,
  qualifier: string,
): { width: number; type: string; places: string[] } {
  const { memory, dtype, lanes, aligned } = access;
  const index = access.unsigned ? `(uint)${access.index}` : access.index;
  // A private array can live in registers only while it is used element by element.
  const pointsTo = memory.space === 'private' ? undefined : flavour.pointsTo[memory.space];
  const width = aligned && pointsTo !== undefined ? Math.min(lanes, 4, vectorBytes / bytesPerElement(dtype)) : 1;
  const type = `${storedTypes[dtype]}${width > 1 ? width : ''}`;
  const places = Array.from({ length: lanes / width }, (_, piece) =>
    width > 1
      ? `((${pointsTo}${qualifier}${type} *)(${memoryName(memory)} + ${index}))[${piece}]`
      : `${memoryName(memory)}[${index}${piece > 0 ? ` + ${piece}` : ''}]`,
  );
  return { width, type, places };
}

function load(flavour: Flavour, access: Access): Loaded {
  const { temporary } = access;
  const { width, type, places } = piecesOf(flavour, access, 'const ');
  if (width === 1) return { lanes: places };
  const components = ['x', 'y', 'z', 'w'].slice(0, width);
  return {
    setup: places.map((place, piece) => `const ${type} ${temporary}_${piece} = ${place};`),
    lanes: places.flatMap((_, piece) => components.map((name) => `${temporary}_${piece}.${name}`)),
  };
}

function store(flavour: Flavour, access: Access, values: readonly string[]): string[] {
  const { width, type, places } = piecesOf(flavour, access, '');
  return places.map((place, piece) => {
    const lanes = values.slice(piece * width, (piece + 1) * width);
    return `${place} = ${width === 1 ? lanes[0] : flavour.vector(type, lanes)};`;
  });
}
