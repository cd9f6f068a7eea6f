// Runs the body of a user's kernel once, and checks what can be seen only in the whole.
import type { DType } from '../core/dtype.ts';
import { type Kernel, type Statement, contains, forEachStatement } from '../kernel/ir.ts';
import { KernelArray } from '../kernel/named.ts';
import { divergenceOf } from '../kernel/passes/divergence.ts';
import { runSynchronously } from '../tensor/operands/checks.ts';
import { TracedArray } from './language/arrays.ts';
import { elementFrom } from './language/elements.ts';
import { KernelScope } from './language/scope.ts';
import { type ArrayUse, type Site, Tracing, type Unknown } from './language/tracing.ts';
import type { Signature } from './signature.ts';

export type Body = (k: KernelScope, parameters: Record<string, unknown>) => unknown;

/** A user's kernel, for any device and any call. */
export interface Traced {
  readonly signature: Signature;
  /** Its buffers are the inputs, the outputs and, under the debug option, the record of a fault. It has no ids. */
  readonly kernel: Kernel;
  /** What each of its scalars stands for. */
  readonly unknowns: readonly Unknown[];
  /** For the inputs and then the outputs. */
  readonly uses: readonly ArrayUse[];
  /** Present under the debug option. */
  readonly sites: readonly Site[] | undefined;
  /** How many axes of the range it uses. */
  readonly rank: number;
  readonly hasBarrier: boolean;
}

export function trace(signature: Signature, body: Body, debug: boolean): Traced {
  const { name, inputs, outputs, scalars, groupSize } = signature;
  const tracing = new Tracing(name);
  const { k, top } = tracing;
  const uses: ArrayUse[] = [];
  const arrays = [...inputs, ...outputs].map(({ name: label, dtype }, position) => {
    const writable = position >= inputs.length;
    const use = (uses[position] = { ranks: new Set(), leastRank: 0, widths: new Set(), read: false, writes: [] });
    const memory = k.buffer(dtype, writable);
    return [
      label,
      new TracedArray<DType>({ tracing, region: top, label, dtype, memory, writable, shape: position, use }),
    ];
  });
  if (debug) tracing.faults = new KernelArray(k, k.buffer('int32', true), 'int32');
  const numbers = scalars.map((scalar, i) => [
    scalar.name,
    elementFrom(tracing, scalar.dtype, tracing.unknown(`scalar${i}`, scalar.dtype)),
  ]);
  try {
    runSynchronously(name, body, () =>
      body(new KernelScope(tracing, groupSize), Object.fromEntries([...arrays, ...numbers])),
    );
  } finally {
    top.open = false;
  }
  const [unusedCondition] = tracing.unusedConditions.values();
  if (unusedCondition) throw unusedCondition;
  const kernel = k.finish(1);
  const unknowns = [...tracing.unknowns.keys()];
  const hasBarrier = contains(kernel.body, 'barrier');
  if (hasBarrier) checkBarriers(kernel, unknowns, tracing.barriers);
  return {
    signature,
    kernel,
    unknowns,
    uses,
    sites: debug ? tracing.sites : undefined,
    rank: tracing.rank,
    hasBarrier,
  };
}

function checkBarriers({ body }: Kernel, unknowns: readonly Unknown[], errors: readonly Error[]): void {
  const { apart } = divergenceOf(
    body,
    (expression) => expression.kind === 'scalar' && /^(global|local)/.test(unknowns[expression.index]),
  );
  const barriers: Statement[] = [];
  forEachStatement(body, (statement) => statement.kind === 'barrier' && barriers.push(statement));
  const missed = barriers.findIndex((barrier) => apart.has(barrier));
  if (missed >= 0) throw errors[missed];
}
