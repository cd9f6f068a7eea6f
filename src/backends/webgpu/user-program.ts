// A user's WGSL. Each launch is a submit of its own, so that a mistake in it voids no other work.
import { BoundedCache } from '../../core/bounded-cache.ts';
import { roundUp } from '../../core/counts.ts';
import { DeviceError, LinfuseError } from '../../core/errors.ts';
import {
  type BuiltProgram,
  type Parameter,
  type ProgramArgument,
  type ProgramKernel,
  type ProgramSource,
  isArrayArgument,
  noSuchKernel,
} from '../program.ts';
import type { Batch } from './batch.ts';
import { type Binding, bindingsOf } from './bindings.ts';
import { type Declarations, readDeclarations } from './declarations.ts';
import type { Outcome, Outcomes } from './outcome.ts';
import { type StorageBuffer, computeStage, usage } from './resources.ts';

type Arguments = readonly ProgramArgument<StorageBuffer>[];

/** Of one kernel, for different lengths of its local arrays. */
const keptPipelines = 16;

/** WGSL has no build options. `-DNAME=value` sets an `override` of that name, and else declares a `const`. */
function definitionsOf(options: readonly string[]): Map<string, string> {
  return new Map(
    options.map((option) => {
      const [, name, value = 'true'] = /^-D\s*(\w+)(?:=(.+))?$/.exec(option) ?? [];
      if (name) return [name, value];
      throw new LinfuseError(
        `defineProgram: the options of WGSL have the form -DNAME=value, unlike ${JSON.stringify(option)}`,
      );
    }),
  );
}

export class WgslProgram implements BuiltProgram<StorageBuffer> {
  private readonly device: GPUDevice;
  private readonly outcomes: Outcomes;
  private readonly batch: Batch;
  private readonly text: string;
  private readonly definitions: ReadonlyMap<string, string>;
  private readonly declarations: Declarations;
  private readonly constants: Record<string, number> = {};
  private readonly module: GPUShaderModule;
  private readonly compilation: Outcome;

  constructor(device: GPUDevice, outcomes: Outcomes, batch: Batch, source: ProgramSource) {
    this.device = device;
    this.outcomes = outcomes;
    this.batch = batch;
    this.text = source.text;
    const definitions = (this.definitions = definitionsOf(source.options));
    this.declarations = readDeclarations(source.text, definitions);
    let code = source.text;
    for (const [name, value] of definitions) {
      const key = this.declarations.overrides.get(name);
      // At the end, where it moves no line. The order of declarations means nothing.
      if (key === undefined) code += `\nconst ${name} = ${value};`;
      else this.constants[key] = overrideValue(name, value);
    }
    [this.module, this.compilation] = outcomes.create(
      'compiling the program',
      () => device.createShaderModule({ code }),
      async (module) => {
        const log = logOf((await module.getCompilationInfo()).messages, code, source);
        return log ? new DeviceError(`webgpu: the program does not compile:\n${log}`) : undefined;
      },
    );
  }

  async finished(): Promise<void> {
    await this.compilation.settled;
    if (this.compilation.failure) throw this.outcomes.deliver(this.compilation.failure);
  }

  kernel(name: string, parameters: readonly Parameter[]): ProgramKernel<StorageBuffer> {
    const { device, outcomes, declarations } = this;
    // What was read from a text that does not compile means little.
    if (this.compilation.failure) throw outcomes.deliver(this.compilation.failure);
    if (!declarations.entries.has(name)) throw noSuchKernel(name, [...declarations.entries.keys()]);
    const { variables, lengths } = bindingsOf(name, parameters, declarations);
    const groups = Array.from({ length: Math.max(0, ...variables.map(({ group }) => group + 1)) }, (_, index) =>
      variables.filter(({ group }) => group === index),
    );
    const [{ layouts, uniforms }, preparation] = outcomes.create(`preparing ${name}`, () => ({
      layouts: groups.map((group) =>
        device.createBindGroupLayout({
          entries: group.map(({ binding, space }) => ({ binding, visibility: computeStage, buffer: { type: space } })),
        }),
      ),
      uniforms: new Map(
        variables
          .filter(({ space }) => space === 'uniform')
          .map((variable) => [
            variable,
            device.createBuffer({ size: uniformBytes(variable), usage: usage.uniform | usage.copyDestination }),
          ]),
      ),
    }));
    const pipelines = new BoundedCache<string, [GPUComputePipeline, Outcome]>(keptPipelines);
    const pipelineFor = (args: Arguments): [GPUComputePipeline, Outcome] => {
      const constants = {
        ...this.constants,
        ...Object.fromEntries(
          lengths.map(([override, index]) => [declarations.overrides.get(override), args[index] as number]),
        ),
      };
      const create = (): GPUComputePipeline =>
        device.createComputePipeline({
          layout: device.createPipelineLayout({ bindGroupLayouts: layouts }),
          compute: { module: this.module, entryPoint: name, constants },
        });
      return pipelines.obtain(JSON.stringify(constants), () =>
        outcomes.create(`compiling ${name}`, create, () =>
          this.compilation.settled.then(() => this.compilation.failure),
        ),
      );
    };
    const resourceOf = (variable: Binding, args: Arguments): GPUBufferBinding => {
      const first = args[variable.parameters[0]];
      // The exact size, in whole words, for `arrayLength`.
      if (isArrayArgument(first)) return { buffer: first.buffer.handle, size: roundUp(first.bytes, 4) };
      const buffer = uniforms.get(variable)!;
      const bytes = new Uint8Array(uniformBytes(variable));
      variable.parameters.forEach((index, i) => bytes.set(args[index] as Uint8Array, 4 * i));
      device.queue.writeBuffer(buffer, 0, bytes);
      return { buffer };
    };

    const launch: ProgramKernel<StorageBuffer>['launch'] = (args, items, groupSize = []) => {
      if (outcomes.lost) throw outcomes.lost;
      const [pipeline, linking] = pipelineFor(args);
      const [x, y, z] = [0, 1, 2].map((axis) => (items[axis] ?? 1) / (groupSize[axis] ?? 1));
      const buffers = args.flatMap((given) => (isArrayArgument(given) ? [given.buffer] : []));
      this.batch.submit();
      const earlier = buffers.flatMap(({ allocation, contents }) => (contents ? [allocation, contents] : [allocation]));
      const outcome = outcomes.perform(
        `a launch of ${name}`,
        [this.compilation, preparation, linking, ...earlier],
        () => {
          const encoder = device.createCommandEncoder();
          const pass = encoder.beginComputePass();
          pass.setPipeline(pipeline);
          groups.forEach((group, index) => {
            const entries = group.map((variable) => ({
              binding: variable.binding,
              resource: resourceOf(variable, args),
            }));
            pass.setBindGroup(index, device.createBindGroup({ layout: layouts[index], entries }));
          });
          pass.dispatchWorkgroups(x, y, z);
          pass.end();
          device.queue.submit([encoder.finish()]);
        },
      );
      args.forEach((given, index) => {
        if (isArrayArgument(given) && parameters[index].kind !== 'in') given.buffer.contents = outcome;
      });
    };
    // A local array's length may be the group's size too, and then changes from call to call.
    const settings = new Map([...this.definitions, ...lengths.map(([override]) => [override, 'NaN'] as const)]);
    const fixed = readDeclarations(this.text, settings).entries.get(name)!;
    return fixed.every(Number.isFinite) ? { groupSize: fixed, launch } : { needsGroupSize: true, launch };
  }

  /** WebGPU has no call that frees a module or a pipeline: they go when they are collected. */
  release(): void {}
}

function uniformBytes({ parameters }: Binding): number {
  return 16 * Math.ceil(parameters.length / 4);
}

function overrideValue(name: string, text: string): number {
  const value =
    text === 'true' ? 1 : text === 'false' ? 0 : Number(/^0x/i.test(text) ? text : text.replace(/[iuf]$/, ''));
  if (Number.isFinite(value)) return value;
  throw new LinfuseError(`defineProgram: the override ${name} takes a number, not ${JSON.stringify(text)}`);
}

function logOf(messages: readonly GPUCompilationMessage[], code: string, source: ProgramSource): string {
  const lines = code.split('\n');
  const entries = Array.from(messages, ({ type, message, lineNum, linePos }) => {
    if (lineNum === 0) return `${type}: ${message}`;
    const { name, line } = source.origin(lineNum);
    return `${name}:${line}:${linePos}: ${type}: ${message}\n${lines[lineNum - 1] ?? ''}`;
  });
  return entries.join('\n');
}
