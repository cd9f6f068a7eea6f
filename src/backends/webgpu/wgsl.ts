// Renders a kernel as a WGSL compute shader. Buffer `i` is binding `i`, and the uniforms follow the last of them.
import type { DeviceDescription } from '../../database/identity.ts';
import type { Fence, Memory } from '../../kernel/ir.ts';
import type { LegalKernel, NativeType, StoredType } from '../../kernel/legalize/native.ts';
import { bitsLiteral, fromBits, shaderArithmetic, type ShaderSyntax, type ShaderType } from '../shader/arithmetic.ts';
import { supportFunctions } from '../shader/support.ts';
import { firstScalarWord, groupsWord, vectorsFor, wordAt, zeroWord } from '../shader/uniforms.ts';
import type { Access, AtomicAccess, Dialect, Loaded } from '../source/dialect.ts';
import { printKernel } from '../source/printer.ts';
import { arrayName, type ArrayShape, arrayShapes } from './arrays.ts';
import { unprovenControls } from './uniformity.ts';

const typeNames: Readonly<Record<ShaderType, string>> = { float32: 'f32', int32: 'i32', uint32: 'u32', bool: 'bool' };

function typeName(dtype: NativeType | StoredType, components: number = 1): string {
  const scalar = typeNames[dtype as ShaderType];
  return components === 1 ? scalar : `vec${components}<${scalar}>`;
}

const syntax: ShaderSyntax = {
  typeName,
  zero: wordAt(zeroWord),
  // `&&` and `||` would be branches.
  and: '&',
  or: '|',
  roundToEven: 'round',
  select: (condition, ifTrue, ifFalse) => `select(${ifFalse}, ${ifTrue}, ${condition})`,
  multiplyAdd: (a, b, c) => `fma(${a}, ${b}, ${c})`,
  hasFma: true,
  bitcast: (_from, to, operand) => `bitcast<${typeName(to)}>(${operand})`,
  constant: (name, dtype, value, components) => `let ${name}: ${typeName(dtype, components)} = ${value};`,
  functionHead(name, parameters, result, components) {
    const list = parameters.map((parameter) => `${parameter.name}: ${typeName(parameter.dtype)}`);
    return `fn ${name}(${list.join(', ')}) -> ${typeName(result, components)}`;
  },
};

export function uniformVectors(kernel: LegalKernel): number {
  return vectorsFor(firstScalarWord + kernel.scalars.length);
}

/** `laneStores` says that a store to one lane of a vector in memory leaves the others alone. */
export function renderWgsl(kernel: LegalKernel, laneStores: boolean, device: DeviceDescription): string {
  const shapes = arrayShapes(kernel, laneStores);
  const shapeOf = (memory: Memory): ArrayShape => shapes.get(arrayName(memory)) ?? { width: 1, atomic: false };
  const { tables, functions, body } = printKernel(kernel, dialectFor(kernel, shapeOf));
  const code = [
    ...functions,
    `@compute @workgroup_size(${kernel.groupSize})`,
    'fn main(',
    '  @builtin(workgroup_id) cell: vec3u, @builtin(num_workgroups) grid: vec3u, @builtin(local_invocation_index) item: u32,',
    ') {',
    // The test is the same for a whole group, so the barriers after it stay in uniform control flow.
    '  let group = cell.y * grid.x + cell.x;',
    `  if (group >= ${wordAt(groupsWord)}) { return; }`,
    ...body,
    '}\n',
  ].join('\n');
  return [
    ...kernel.buffers.map(({ dtype, written }, index) => {
      const element = elementOf(dtype, shapeOf({ space: 'buffer', index }));
      return `@group(0) @binding(${index}) var<storage, ${written ? 'read_write' : 'read'}> buffer${index}: array<${element}>;`;
    }),
    `@group(0) @binding(${kernel.buffers.length}) var<uniform> words: array<vec4u, ${uniformVectors(kernel)}>;`,
    ...kernel.locals.map(({ dtype, length }, index) => {
      const shape = shapeOf({ space: 'local', index });
      return `var<workgroup> local${index}: array<${elementOf(dtype, shape)}, ${Math.ceil(Math.max(length, 1) / shape.width)}>;`;
    }),
    ...(code.includes('&agreed') ? ['var<workgroup> agreed: i32;'] : []),
    ...tables,
    ...supportFunctions(syntax, code, device),
    code,
  ].join('\n');
}

function elementOf(dtype: StoredType, { width, atomic }: ArrayShape): string {
  if (atomic) return `atomic<${typeName(dtype)}>`;
  return typeName(dtype, width);
}

const barriers: Readonly<Record<Fence, string>> = {
  local: 'workgroupBarrier();',
  global: 'storageBarrier();',
  both: 'storageBarrier(); workgroupBarrier();',
};

function dialectFor(kernel: LegalKernel, shapeOf: (memory: Memory) => ArrayShape): Dialect {
  const { groupSize } = kernel;
  const unproven = unprovenControls(kernel);
  const ids = { global: `i32(group * ${groupSize}u + item)`, local: 'i32(item)', group: 'i32(group)' };
  return {
    ...shaderArithmetic(syntax),
    // An expression of literals is evaluated by the compiler, where overflow is an error. A `let` is not.
    inlinesLiterals: false,
    bitcast: syntax.bitcast,
    constant: syntax.constant,
    array: (memory, dtype, length) => `var ${arrayName(memory)}: array<${typeName(dtype)}, ${length}>;`,
    variable: (name, dtype, value) => `var ${name}: ${typeName(dtype)} = ${value};`,
    functionHead: syntax.functionHead,
    forHead: (counter, start, end, step) =>
      `for (var ${counter} = ${start}; ${counter} < ${end}; ${counter} += ${step})`,
    id: (of) => ids[of],
    scalar: (index, dtype) => fromBits(syntax, dtype, wordAt(firstScalarWord + index)),
    table: (name, dtype, values) =>
      `var<private> ${name} = array(${values.map((value) => bitsLiteral(dtype, value)).join(', ')});`,
    load: (access) => load(access, shapeOf(access.memory)),
    store: (access, values) => store(access, values, shapeOf(access.memory)),
    atomic,
    // A group of one item has nobody to wait for.
    barrier: (fence) => (groupSize > 1 ? barriers[fence] : ''),
    agreed(control, position, value, temporary) {
      if (!unproven.get(control)?.[position]) return undefined;
      return {
        setup: [`if (item == 0u) { agreed = i32(${value}); }`, `let ${temporary} = workgroupUniformLoad(&agreed);`],
        lanes: [control.kind === 'if' ? `${temporary} != 0` : temporary],
      };
    },
  };
}

function atomic({ operation, memory, index, operands, temporary }: AtomicAccess): Loaded {
  const list = `&${arrayName(memory)}[${index}], ${operands.join(', ')}`;
  if (operation !== 'compareExchange') {
    return { lanes: [`atomic${operation[0].toUpperCase()}${operation.slice(1)}(${list})`] };
  }
  // WGSL has only the weak form, which may fail though the element held what was expected.
  const attempt = `${temporary} = atomicCompareExchangeWeak(${list});`;
  return {
    setup: [
      `var ${attempt}`,
      `while (!${temporary}.exchanged && ${temporary}.old_value == ${operands[0]}) { ${attempt} }`,
    ],
    lanes: [`${temporary}.old_value`],
  };
}

/** The memory that an access covers, in the widest pieces that the array allows: whole elements, or single lanes. */
function piecesOf(
  { memory, index, lanes, aligned }: Access,
  { width }: ArrayShape,
): { places: string[]; each: number } {
  const each = aligned && lanes >= width ? width : 1;
  const shift = Math.log2(width);
  const places = Array.from({ length: lanes / each }, (_, piece) => {
    const at = piece === 0 ? index : `(${index} + ${piece * each})`;
    if (width === 1) return `${arrayName(memory)}[${at}]`;
    return `${arrayName(memory)}[${at} >> ${shift}]${each === 1 ? `[${at} & ${width - 1}]` : ''}`;
  });
  return { places, each };
}

function load(access: Access, shape: ArrayShape): Loaded {
  const { places, each } = piecesOf(access, shape);
  if (each === 1) return { lanes: places.map((place) => (shape.atomic ? `atomicLoad(&${place})` : place)) };
  const names = places.map((_, piece) => `${access.temporary}_${piece}`);
  return {
    setup: names.map((name, piece) => `let ${name} = ${places[piece]};`),
    lanes: names.flatMap((name) => ['x', 'y', 'z', 'w'].slice(0, each).map((lane) => `${name}.${lane}`)),
  };
}

function store(access: Access, values: readonly string[], shape: ArrayShape): string[] {
  const { places, each } = piecesOf(access, shape);
  return places.map((place, piece) => {
    if (shape.atomic) return `atomicStore(&${place}, ${values[piece]});`;
    if (each === 1) return `${place} = ${values[piece]};`;
    return `${place} = vec${each}(${values.slice(piece * each, (piece + 1) * each).join(', ')});`;
  });
}
