import { Builder } from '../builder.ts';
import type { KernelFunction } from '../ir.ts';
import type { Value } from '../value.ts';

const built = new Map<string, KernelFunction>();

/** Calls a function that `body` writes at its first use. The name must say all that the body depends on. */
export function called(
  name: string,
  operands: readonly Value[],
  body: (parameters: readonly Value[]) => readonly Value[],
): Value[] {
  let callee = built.get(name);
  if (!callee) {
    const types = operands.map(({ dtype }) => dtype);
    built.set(name, (callee = Builder.function(name, types, (_, ...parameters) => body(parameters))));
  }
  return operands[0].builder.call(callee, operands);
}
