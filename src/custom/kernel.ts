import { type Shape, sizeOf } from '../core/shape.ts';
import { refuseSurplus } from '../core/surplus.ts';
import { constant, constantOf, isUniform } from '../expr/leaves.ts';
import type { Node } from '../expr/node.ts';
import { flagArgument, optionsArgument } from '../tensor/operands/checks.ts';
import { call } from '../tensor/primitive.ts';
import { Tensor } from '../tensor/tensor.ts';
import { indexType } from './language/intervals.ts';
import type { KernelScope } from './language/scope.ts';
import { fault } from './language/tracing.ts';
import { maxComponents } from './language/vector.ts';
import { argumentNodes, checkUse, outputShapes, rangeArgument } from './launch/arguments.ts';
import { type Invocation, elementIterations, kernelBodyOf } from './launch/body.ts';
import { checkedOutputs } from './launch/debug.ts';
import { derivativeOf } from './launch/derivative.ts';
import { footprintOf } from './launch/footprint.ts';
import {
  type KernelArguments,
  type KernelDefinition,
  type KernelOptions,
  type KernelParameters,
  type TensorsOf,
  type Types,
  signatureOf,
} from './signature.ts';
import { type Body, type Traced, trace } from './trace.ts';

/** A kernel, called with its inputs and scalars by name. It gives its outputs by name, as lazy tensors. */
export type Kernel<Inputs extends Types, Outputs extends Types, Scalars extends Types> = (
  args: KernelArguments<Inputs, Scalars>,
  options: KernelOptions<Outputs>,
) => TensorsOf<Outputs>;

type None = Record<never, never>;

let definitions = 0;

/**
 * A kernel of your own, for every back end. `body` runs now, on values that stand for those of one item, and what it does
 * with them is the kernel: so JavaScript's loops unroll, and `k.if`, `k.for` and `k.while` run on the device.
 */
export function defineKernel<
  const Outputs extends Types,
  const Inputs extends Types = None,
  const Scalars extends Types = None,
>(
  definition: KernelDefinition<Inputs, Outputs, Scalars>,
  body: (k: KernelScope, parameters: KernelParameters<Inputs, Outputs, Scalars>) => void,
): Kernel<Inputs, Outputs, Scalars> {
  refuseSurplus('defineKernel', arguments, 2);
  const signature = signatureOf(definition, body);
  const { name } = signature;
  const versions = new Map<boolean, Version>();
  const versionFor = (debug: boolean): Version => {
    if (!versions.has(debug)) versions.set(debug, new Version(trace(signature, body as Body, debug)));
    return versions.get(debug)!;
  };
  versionFor(signature.debug);
  return function (args, options) {
    refuseSurplus(name, arguments, 2);
    const { range, shapes, debug = signature.debug } = optionsArgument(name, options, ['range', 'shapes', 'debug']);
    const results = versionFor(flagArgument(name, 'debug', debug)).call(args, range, shapes);
    return Object.fromEntries(signature.outputs.map((output, i) => [output.name, results[i]])) as TensorsOf<Outputs>;
  };
}

/** A kernel with or without the checks of the debug option. */
class Version {
  private readonly serial = definitions++;
  private readonly traced: Traced;
  /** A loop makes the same call again and again. */
  private last: { readonly key: string; readonly invocation: Invocation; readonly variant: string } | undefined;

  constructor(traced: Traced) {
    this.traced = traced;
  }

  call(args: unknown, givenRange: unknown, givenShapes: unknown): Tensor[] {
    const { traced } = this;
    const { signature, kernel, sites } = traced;
    const [arrays, scalars] = argumentNodes(signature, args);
    const range = rangeArgument(traced, givenRange);
    const shapes = [
      ...arrays.map(({ shape }) => shape),
      ...outputShapes(signature, range, givenShapes),
      ...(sites ? [[fault.length]] : []),
    ];
    const { invocation, variant } = this.prepare(range, shapes, scalars);
    const operands = [
      ...arrays.map((node, i) => ({
        node: node.size > 0 ? node : constant(0, node.dtype, [maxComponents]),
        ...signature.inputs[i],
      })),
      // Plain numbers come last.
      ...scalars
        .map((node, i) => ({ node, ...signature.scalars[i] }))
        .sort((a, b) => Number(isUniform(a.node)) - Number(isUniform(b.node))),
    ];
    const primitive = {
      name: signature.name,
      variant,
      outputs: kernel.buffers.map(({ dtype }, i) => ({ dtype, shape: shapes[i] })).slice(arrays.length),
      work: sizeOf(range) * invocation.footprint.work,
      body: kernelBodyOf(invocation),
      backward: derivativeOf(signature, operands, invocation),
    };
    const results = callOn(
      primitive,
      operands.map(({ node }) => node),
    );
    return sites ? checkedOutputs(invocation, results, variant) : results;
  }

  private prepare(range: Shape, shapes: readonly Shape[], scalars: readonly Node[]): NonNullable<Version['last']> {
    const integers = scalars.map((node) => (node.dtype === indexType ? constantOf(node) : undefined));
    const key = JSON.stringify([range, shapes, integers, scalars.map(isUniform)]);
    if (this.last?.key === key) return this.last;
    const { traced } = this;
    const { name, inputs, outputs, groupSize } = traced.signature;
    [...inputs, ...outputs].forEach((parameter, i) => checkUse(name, parameter, traced.uses[i], shapes[i]));
    const sizes = sizesOf(range, groupSize, shapes);
    const known = { ...sizes, ...Object.fromEntries(integers.map((value, i) => [`scalar${i}`, value])) };
    const footprint = footprintOf(traced, range, shapes.slice(0, traced.uses.length), known);
    const named = (uniform: boolean): string[] =>
      scalars.flatMap((node, i) => (isUniform(node) === uniform ? [`scalar${i}`] : []));
    const layout = { rank: range.length, stored: named(false) };
    const invocation = { traced, layout, range, shapes, numbers: named(true), sizes, footprint };
    // Of the values of scalars, a plan depends only on what follows from them.
    const costs = [elementIterations(footprint), Math.round(Math.log2(footprint.work + 1))];
    const variant = JSON.stringify([this.serial, range, shapes, layout, footprint.outputs, costs]);
    return (this.last = { key, invocation, variant });
  }
}

/** The tensors that stand for the operands are let go at once, so that they pin no memory. */
function callOn(primitive: Parameters<typeof call>[0], operands: readonly Node[]): Tensor[] {
  const tensors = operands.map((node) => new Tensor(node));
  try {
    return call(primitive, tensors);
  } finally {
    for (const tensor of tensors) tensor.dispose();
  }
}

function sizesOf(range: Shape, groupSize: Shape | undefined, shapes: readonly Shape[]): Record<string, number> {
  const sizes: Record<string, number> = { items: sizeOf(range) };
  range.forEach((length, axis) => {
    sizes[`range${axis}`] = length;
    if (groupSize) sizes[`groups${axis}`] = Math.ceil(length / groupSize[axis]);
  });
  shapes.forEach((shape, position) => {
    sizes[`size${position}`] = sizeOf(shape);
    shape.forEach((length, axis) => (sizes[`size${position}.${axis}`] = length));
  });
  return sizes;
}
