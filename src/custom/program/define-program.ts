// Existing OpenCL C, CUDA or WGSL, called with tensors.
import { deviceTaking } from '../../backends/choice.ts';
import { type Language, languages } from '../../backends/program.ts';
import { LinfuseError, describeValue } from '../../core/errors.ts';
import { refuseSurplus } from '../../core/surplus.ts';
import { optionsArgument } from '../../tensor/operands/checks.ts';
import { type Definition, buildOn, idOf } from './builds.ts';
import { callKernel } from './call.ts';
import {
  type ParameterTypes,
  type ProgramArguments,
  type ProgramCallOptions,
  type ProgramKernelOptions,
  type ProgramResults,
  parametersArgument,
  sizesArgument,
} from './declaration.ts';
import { type Source, joinSources, sourcesArgument } from './sources.ts';

/** The options of `defineProgram`. */
export interface ProgramOptions {
  language: Language;
  /** Compiled as one text, in this order. One that another names in an `#include` stands there instead. */
  sources: string | readonly Source[];
  /** For the compiler, such as `-DTILE=16`. */
  options?: readonly string[];
}

/** A kernel of a program. Its results are lazy, and it changes no tensor that it is given. */
export type ProgramFunction<P extends ParameterTypes> = (
  args: ProgramArguments<P>,
  options: ProgramCallOptions<P>,
) => ProgramResults<P>;

/** What `defineProgram` gives. It is built when a kernel is first called, once for each device. */
export interface Program {
  readonly language: Language;
  /** Declares the parameters of one of its kernels. */
  kernel<const P extends ParameterTypes>(name: string, options: ProgramKernelOptions<P>): ProgramFunction<P>;
  /** Opens a device for its language and builds it now. Rejects with the compiler's log, or for want of a device. */
  build(): Promise<void>;
}

/**
 * A program in a GPU's own language. It runs on the device in use if that takes the language, and else on the first that
 * does. The code is trusted: nothing checks its indices, or that it leaves its inputs alone.
 */
export function defineProgram(settings: ProgramOptions): Program {
  refuseSurplus('defineProgram', arguments, 1);
  const definition = definitionOf(settings);
  const { language } = definition;
  return {
    language,
    kernel<const P extends ParameterTypes>(name: string, options: ProgramKernelOptions<P>): ProgramFunction<P> {
      refuseSurplus('program.kernel', arguments, 2);
      if (typeof name !== 'string' || name === '')
        throw new LinfuseError(`program.kernel: it takes a kernel's name, not ${describeValue(name)}`);
      const declared = optionsArgument(name, options, ['parameters', 'groupSize']);
      const parameters = parametersArgument(name, declared.parameters);
      const group =
        declared.groupSize === undefined ? undefined : sizesArgument(name, 'groupSize', declared.groupSize, 1);
      const signature = { name, parameters, key: [name, ...parameters.flatMap(Object.values)].join(' ') };
      return function (args, call) {
        refuseSurplus(name, arguments, 2);
        return callKernel(definition, signature, group, args, call) as ProgramResults<P>;
      };
    },
    async build(): Promise<void> {
      refuseSurplus('program.build', arguments, 0);
      await buildOn(await deviceTaking('program.build', language), definition).program.finished?.();
    },
  };
}

function definitionOf(settings: ProgramOptions): Definition {
  const {
    language,
    sources,
    options = [],
  } = optionsArgument('defineProgram', settings, ['language', 'sources', 'options']);
  if (!language || !languages.includes(language))
    throw new LinfuseError(`defineProgram: language is one of ${languages.join(', ')}, not ${describeValue(language)}`);
  if (!Array.isArray(options) || Array.from(options).some((option) => typeof option !== 'string'))
    throw new LinfuseError(
      `defineProgram: options is an array of texts, such as ['-DTILE=16'], not ${describeValue(options)}`,
    );
  const named = sourcesArgument(sources);
  return { id: idOf(JSON.stringify([language, options, named])), language, source: joinSources(named, [...options]) };
}
