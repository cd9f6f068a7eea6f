import { someStatement } from '../../kernel/ir.ts';
import type { Hardware, LegalKernel } from '../../kernel/legalize/native.ts';
import { printKernel } from '../source/printer.ts';
import { cDialect, memoryName, scalarName } from './dialect.ts';
import type { Flavour } from './flavour.ts';
import { elementType, storedTypes } from './literals.ts';

/** The name of the one kernel in each source. */
export const entryPoint = 'fused';

export function hardwareOf({ float64 }: Flavour): Hardware {
  return { float64, bytes: true, float16: true, unalignedVectors: false };
}

/** A kernel as CUDA C or OpenCL C. Its parameters are the buffers and then the scalars. */
export function renderC(kernel: LegalKernel, flavour: Flavour): string {
  const wrappers = new Set<string>();
  const { tables, functions, body } = printKernel(kernel, cDialect(flavour, wrappers));
  // A compiler takes `restrict` to mean that no other item stores there, and moves accesses across a barrier.
  const exchanges = someStatement(
    kernel.body,
    (statement) => statement.kind === 'barrier' && statement.fence !== 'local',
  );
  const buffers = kernel.buffers.map(({ dtype, written }, index) => {
    const element = `${flavour.pointsTo.buffer}${written ? '' : 'const '}${elementType(flavour, dtype)}`;
    return `${element} *${written && exchanges ? '' : `${flavour.restrict} `}${memoryName({ space: 'buffer', index })}`;
  });
  const scalars = kernel.scalars.map((dtype, index) => `const ${storedTypes[dtype]} ${scalarName(index)}`);
  const locals = kernel.locals.map(
    ({ dtype, length }, index) =>
      `  ${flavour.localArray} ${storedTypes[dtype]} ${memoryName({ space: 'local', index })}[${Math.max(length, 1)}];`,
  );
  const parameters = [...buffers, ...scalars].map((parameter) => `\n    ${parameter}`);
  const head = `${flavour.kernel(kernel.groupSize, kernel.registers)} ${entryPoint}(${parameters.join(',')}) {`;
  return [...flavour.prelude, ...wrappers, ...tables, ...functions, '', head, ...locals, ...body, '}', ''].join('\n');
}
