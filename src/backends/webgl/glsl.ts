// Renders a map kernel as GLSL ES 3.00: the native function `item`, which a one-line gpu.js kernel calls for each texel.
import { DeviceError } from '../../core/errors.ts';
import type { DeviceDescription } from '../../database/identity.ts';
import { type Memory, contains } from '../../kernel/ir.ts';
import type { LegalKernel, NativeType, StoredType } from '../../kernel/legalize/native.ts';
import { bitsLiteral, fromBits, shaderArithmetic, type ShaderSyntax, type ShaderType } from '../shader/arithmetic.ts';
import { supportFunctions } from '../shader/support.ts';
import { firstScalarWord, groupsWord, vectorsFor, wordAt, zeroWord } from '../shader/uniforms.ts';
import type { Access, Dialect, Loaded } from '../source/dialect.ts';
import { printKernel } from '../source/printer.ts';
import type { Plane } from './planes.ts';

const typeNames: Readonly<Record<ShaderType, readonly [scalar: string, vector: string]>> = {
  float32: ['float', 'vec'],
  int32: ['int', 'ivec'],
  uint32: ['uint', 'uvec'],
  bool: ['bool', 'bvec'],
};

function typeName(dtype: NativeType | StoredType, components: number = 1): string {
  const [scalar, vector] = typeNames[dtype as ShaderType];
  return components === 1 ? scalar : `${vector}${components}`;
}

const syntax: ShaderSyntax = {
  typeName,
  zero: `uint(${wordAt(zeroWord)})`,
  and: '&&',
  or: '||',
  roundToEven: 'roundEven',
  select: (condition, ifTrue, ifFalse) => `(${condition} ? ${ifTrue} : ${ifFalse})`,
  multiplyAdd: (a, b, c) => `${a} * ${b} + ${c}`,
  hasFma: false,
  bitcast(from, to, operand) {
    if (from === 'float32') return `floatBitsTo${to === 'int32' ? 'Int' : 'Uint'}(${operand})`;
    return `${to === 'float32' ? `${typeName(from)}BitsToFloat` : typeName(to)}(${operand})`;
  },
  constant: (name, dtype, value, components) => `${typeName(dtype, components)} ${name} = ${value};`,
  functionHead: (name, parameters, result, components) =>
    `${typeName(result, components)} ${name}(${parameters.map((parameter) => `${typeName(parameter.dtype)} ${parameter.name}`).join(', ')})`,
};

/** The place among the uniforms of log2 of a buffer's row length. */
export function rowShiftWord(kernel: LegalKernel, buffer: number): number {
  return firstScalarWord + kernel.scalars.length + buffer;
}

/** The place among the uniforms of the thread that the first texel of a plane stands for. */
export function firstThreadWord(kernel: LegalKernel): number {
  return rowShiftWord(kernel, kernel.buffers.length);
}

export function uniformVectors(kernel: LegalKernel): number {
  return vectorsFor(firstThreadWord(kernel) + 1);
}

export function readBuffers(kernel: LegalKernel): number[] {
  return kernel.buffers.flatMap(({ written }, index) => (written ? [] : [index]));
}

const outputName = ({ buffer, part }: Plane): string => `buffer${buffer}${part > 0 ? `_${part}` : ''}`;

/**
 * gpu.js declares the argument `buffer0` as the sampler `user_buffer0`, and stores what `item` returns. The shader writes
 * only `planes`, which are the written buffers themselves unless it draws `inBands`.
 */
export function renderGlsl(
  kernel: LegalKernel,
  planes: readonly Plane[],
  inBands: boolean,
  device: DeviceDescription,
): string {
  const [first, ...others] = planes.map(outputName);
  const { tables, functions, body } = printKernel(kernel, dialectFor(kernel, planes));
  const texel = `(int(gl_FragCoord.y) << ${wordAt(rowShiftWord(kernel, planes[0].buffer))}) + int(gl_FragCoord.x)`;
  const code = [
    ...functions,
    'vec4 item() {',
    // The last row may reach past the launch. Its spare texels repeat the last item, so they load nothing new.
    `  int id = min(${texel}${inBands ? ` + ${wordAt(firstThreadWord(kernel))}` : ''}, ${wordAt(groupsWord)} - 1);`,
    `  vec4 ${first};`,
    // A group is one item, so its local arrays are private too.
    ...kernel.locals.map(
      ({ dtype, length }, index) => `  ${array({ space: 'local', index }, dtype, Math.max(length, 1))}`,
    ),
    ...body,
    `  return ${first};`,
    '}\n',
  ].join('\n');
  return [
    `uniform ivec4 words[${uniformVectors(kernel)}];`,
    ...others.map((name, index) => `layout(location = ${index + 1}) out vec4 ${name};`),
    ...tables,
    ...readBuffers(kernel).map((buffer) => fetchFunction(buffer, wordAt(rowShiftWord(kernel, buffer)))),
    ...supportFunctions(syntax, code, device),
    code,
  ].join('\n');
}

function array({ space, index }: Memory, dtype: StoredType, length: number): string {
  return `${typeName(dtype)} ${space}${index}[${length}];`;
}

function elementOf({ space, index }: Memory, at: string, lane: number): string {
  return `${space}${index}[${at}${lane > 0 ? ` + ${lane}` : ''}]`;
}

function fetchFunction(buffer: number, shift: string): string {
  const place = `ivec2(texel & ((1 << ${shift}) - 1), texel >> ${shift})`;
  return `uvec4 fetch${buffer}(int texel) {\n  return floatBitsToUint(texelFetch(user_buffer${buffer}, ${place}, 0));\n}`;
}

function refuse(feature: string): never {
  throw new DeviceError(`webgl: a kernel with ${feature} cannot run as a fragment shader: use another device`);
}

function dialectFor({ buffers, groupSize, body }: LegalKernel, planes: readonly Plane[]): Dialect {
  if (groupSize !== 1) refuse('groups');
  if (contains(body, 'return')) refuse('items that end early');
  return {
    ...shaderArithmetic(syntax),
    inlinesLiterals: true,
    bitcast: syntax.bitcast,
    constant: syntax.constant,
    array,
    variable: syntax.constant,
    functionHead: syntax.functionHead,
    forHead: (counter, start, end, step) =>
      `for (int ${counter} = ${start}; ${counter} < ${end}; ${counter} += ${step})`,
    id: (of) => (of === 'local' ? '0' : 'id'),
    scalar: (index, dtype) => fromBits(syntax, dtype, `uint(${wordAt(firstScalarWord + index)})`),
    table: (name, dtype, values) =>
      `const uint ${name}[${values.length}] = uint[](${values.map((value) => bitsLiteral(dtype, value)).join(', ')});`,
    load(access) {
      const { memory, index, lanes } = access;
      if (memory.space !== 'buffer')
        return { lanes: Array.from({ length: lanes }, (_, lane) => elementOf(memory, index, lane)) };
      return buffers[memory.index].written ? refuse('loads of its own results') : load(access);
    },
    store: (access, values) => store(access, values, planes),
    atomic: () => refuse('atomics'),
    // A group is one item.
    barrier: () => '',
  };
}

function load({ memory, dtype, index, lanes, aligned, temporary }: Access): Loaded {
  const fetch = (offset: number): string => `fetch${memory.index}((${index} + ${offset}) >> 2)`;
  const setup: string[] = [];
  const words: string[] = [];
  for (let first = 0; first < lanes; first += 4) {
    const count = Math.min(lanes, 4);
    const name = `${temporary}_${first}`;
    setup.push(`uvec4 ${name} = ${fetch(first)};`);
    if (!aligned || count < 4) {
      // Slides the wanted words to the front, by two places and then by one. Only texels that hold one are fetched.
      const next = `${name}_next`;
      setup.push(
        `uvec4 ${next} = ${aligned || count === 1 ? name : fetch(first + count - 1)};`,
        `${name} = (${index} & 2) == 0 ? ${name} : uvec4(${name}.zw, ${next}.xy);`,
        `${name} = (${index} & 1) == 0 ? ${name} : uvec4(${name}.yzw, (${index} & 2) == 0 ? ${next}.x : ${next}.z);`,
      );
    }
    for (let lane = 0; lane < count; lane++) words.push(`${name}.${'xyzw'[lane]}`);
  }
  return { setup, lanes: words.map((word) => fromBits(syntax, dtype as ShaderType, word)) };
}

function store(
  { memory, dtype, index, lanes, aligned }: Access,
  values: readonly string[],
  planes: readonly Plane[],
): string[] {
  if (memory.space !== 'buffer') return values.map((value, lane) => `${elementOf(memory, index, lane)} = ${value};`);
  // One word is four packed bytes.
  if (!aligned && (lanes > 1 || dtype !== 'uint32')) refuse('scattered stores');
  return planes
    .filter(({ buffer }) => buffer === memory.index)
    .map((plane) => {
      const list = [0, 1, 2, 3].map((lane) => values[4 * plane.part + lane] ?? values[0]).join(', ');
      return `${outputName(plane)} = ${dtype === 'float32' ? `vec4(${list})` : `uintBitsToFloat(uvec4(${list}))`};`;
    });
}
