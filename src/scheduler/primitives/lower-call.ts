// The launches of a call that is a step by itself.
import type { Device } from '../../backends/device.ts';
import { hostStorage } from '../../core/elements.ts';
import { sizeOf } from '../../core/shape.ts';
import { primitiveOf } from '../../expr/calls.ts';
import type { ArrayType, Node, Primitive } from '../../expr/node.ts';
import type { Kernel } from '../../kernel/ir.ts';
import { kernelKey } from '../../kernel/key.ts';
import { pinOf } from '../rounding/pins.ts';
import type { Argument, Launch } from '../templates/launch.ts';
import type { Lowering } from '../templates/lower.ts';
import type { Tuning } from '../templates/parameters.ts';
import type { Slot } from '../terms/term.ts';
import { type HostBody, type KernelsBody, type Launcher, arraysOf, bodyOf } from './body.ts';
import { targetOf } from './target.ts';

const keys = new WeakMap<Kernel, string>();

function keyOf(kernel: Kernel): string {
  const key = keys.get(kernel) ?? kernelKey(kernel);
  keys.set(kernel, key);
  return key;
}

/** Why a device leaves a call to the CPU, if it does. */
export function refusalOf(call: Node, device: Device): string | undefined {
  const { refuses } = bodyOf(call) as KernelsBody;
  if (refuses) return refuses(targetOf(device));
  const { backend } = device.description;
  return device.limits.model === 'map' ? `unsupported kernel: ${backend} has no scattered writes` : undefined;
}

export function numberOf({ operation, dtype }: Node): Argument {
  if (operation.kind === 'constant') return operation.value;
  if (operation.kind === 'parameter' && operation.scalar) return { slot: operation.slot, dtype };
  throw new TypeError(`a ${operation.kind} node is passed as a plain number`);
}

const untuned = ({ name }: Pick<Primitive, 'name'>): Tuning => ({
  template: name,
  parameters: {},
  from: 'its own kernels',
});

/** `results` are the outputs that something reads. The others, and empty arrays, get scratch. */
export function lowerCall(
  call: Node,
  results: readonly Node[],
  slotOf: (node: Node) => Slot,
  lowering: Lowering,
): void {
  const primitive = primitiveOf(call) as Primitive;
  const body = bodyOf(call) as KernelsBody | HostBody;
  const spare = ({ dtype, shape }: ArrayType): Slot => lowering.scratch(dtype, Math.max(sizeOf(shape), 1));
  const inputs = arraysOf(call).map((input) => (input.size === 0 ? spare(input) : slotOf(input)));
  const outputs = primitive.outputs.map((output, i) => {
    const result = results.find(({ operation }) => operation.kind === 'result' && operation.output === i);
    return result ? slotOf(result) : spare(output);
  });
  if (body.kind === 'host') lowering.launches.push(hostLaunch(call, body, [...inputs, ...outputs], lowering.device));
  else
    body.emit({
      ...launcherFor(primitive, lowering),
      ...targetOf(lowering.device, pinOf(call)?.repeats),
      inputs,
      outputs,
      numbers: call.inputs.slice(inputs.length).map(numberOf),
    });
}

export function launcherFor(
  primitive: Pick<Primitive, 'name' | 'work'>,
  lowering: Lowering,
): Pick<Launcher, 'scratch' | 'upload' | 'launch' | 'direct' | 'routine'> {
  const { device, launches, scratch } = lowering;
  return {
    scratch: (dtype, size) => scratch(dtype, Math.max(size, 1)),
    upload: (buffers, values) => {
      const source = `// ${primitive.name}: tables from the host\n`;
      const run = (given: readonly unknown[]): void => values().forEach((array, i) => device.upload(given[i], array));
      launches.push({ source, run, buffers, scalars: [], key: source, tuning: untuned(primitive), work: 0 });
    },
    launch: ({ kernel, arrays, scalars }, args, { groups, work, iterations, tuning = untuned(primitive) }) => {
      const buffers = arrays.map((name): Slot => args[name]);
      const misfit = arrays.find((_, i) => buffers[i]?.dtype !== kernel.buffers[i].dtype);
      if (misfit) throw new TypeError(`${primitive.name} passes an array of the wrong type as ${misfit}`);
      if (groups === 0) return;
      launches.push({
        kernel,
        buffers,
        scalars: scalars.map((name) => args[name]),
        groups,
        iterations,
        key: keyOf(kernel),
        tuning,
        work,
      });
    },
    direct: (work) => void launches.push({ ...work, tuning: untuned(primitive), work: primitive.work }),
    routine: (name, dtype, buffers, call) => {
      const routine = device.routine?.(name, dtype);
      if (!routine) throw new TypeError(`${primitive.name} needs ${name}, which the device lacks`);
      const { library } = routine;
      launches.push({
        library,
        source: `// ${library} ${name}: ${JSON.stringify(call)}\n`,
        run: (given) => routine.run(given, call),
        buffers,
        scalars: [],
        key: `${library} ${name} ${dtype}`,
        tuning: { ...untuned(primitive), from: library },
        work: primitive.work,
      });
    },
  };
}

function hostLaunch(call: Node, body: HostBody, slots: readonly Slot[], cpu: Device): Launch {
  const primitive = primitiveOf(call) as Primitive;
  const operands = call.inputs.map(({ dtype, size }) => ({ dtype, size }));
  const run = (buffers: readonly unknown[]): void => {
    const inputs = operands.map(({ dtype, size }) => hostStorage(dtype, size));
    inputs.forEach((input, i) => void cpu.download(buffers[i], input, 0));
    body.run(inputs).forEach((output, i) => cpu.upload(buffers[inputs.length + i], output));
  };
  const source = `// ${primitive.name}: JavaScript\n`;
  return { source, run, buffers: slots, scalars: [], key: source, tuning: untuned(primitive), work: primitive.work };
}
