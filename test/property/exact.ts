// The exact property: one tensor has one value. Programs on fractions read their tensors in a random order, and each
// result of an exact operation must then be, bit for bit, what JavaScript makes of the values read for its operands.
import type { BackendName } from '../../src/database/identity.ts';
import type { Node } from '../../src/expr/node.ts';
import * as lf from '../../src/index.ts';
import { show } from '../support/expected.ts';
import { type Bounded, exactOf, exactly } from '../support/reference-bounds.ts';
import { interleaved, paired } from '../support/reference-complex.ts';
import { isComplexType, isInexactType, partTypeOf, roundFloat } from '../support/reference-types.ts';
import { interpret } from '../support/reference.ts';
import { faultEitherWay } from '../support/registers.ts';
import { runCode } from '../support/run-code.ts';
import { type ExactLine, generateExact } from './exact-programs.ts';
import { leafOf } from './program.ts';

/** With a complex element as its two parts. */
type Values = readonly Bounded[];

const namesIn = (code: string): string[] => [...new Set(code.match(/\bt\d+\b/g))];

/** What one operation on tensors gives in JavaScript, from the values that were read for them. */
function expected(code: string, tensors: Map<string, lf.Tensor>, read: Map<string, Values>): Values {
  const known = new Map<Node, Bounded[]>();
  const leaves = namesIn(code).map((name): [string, lf.Tensor] => {
    const { dtype, shape, node } = tensors.get(name) as lf.Tensor;
    return [
      name,
      leafOf({ dtype, shape, weak: node.weak, elements: paired(dtype, read.get(name) as Bounded[]) }, known),
    ];
  });
  const { node, dtype } = runCode(code, leaves);
  const elements = interleaved(dtype, interpret(node, known));
  return isInexactType(dtype) ? elements.map(({ value }) => exactly(roundFloat(partTypeOf(dtype), value))) : elements;
}

const isSubnormal = ({ value }: Bounded): boolean => value !== 0 && Math.abs(value) < 2 ** -126;

/** Runs a program on a back end, and gives the first thing that goes wrong. */
export async function exactFaultOf(lines: readonly ExactLine[], backend: BackendName): Promise<string | undefined> {
  const tensors = new Map<string, lf.Tensor>();
  const read = new Map<string, Values>();
  const undo: (() => void)[] = [];
  const flushes = lines.some(({ code }) => /webg/.test(code)) || backend.startsWith('webg');
  try {
    for (const { kind, code, names } of lines) {
      if (kind === 'define') [runCode(code, tensors)].flat().forEach((tensor, i) => tensors.set(names[i], tensor));
      if (kind === 'effect') {
        const result: unknown = await runCode(code, tensors);
        if (typeof result === 'function') undo.push(result as () => void);
      }
      if (kind !== 'read') continue;
      await lf.toHost(names.map((name) => tensors.get(name) as lf.Tensor));
      for (const name of names)
        read.set(name, Array.from<number | bigint, Bounded>((tensors.get(name) as lf.Tensor).data(), exactly));
    }
    for (const { names, claims = [] } of lines) {
      for (const [i, claim] of claims.entries()) {
        if (!claim || !namesIn(claim).every((name) => read.has(name)) || !read.has(names[i])) continue;
        const result = expected(claim, tensors, read);
        const operands = namesIn(claim).map((name) => read.get(name) as Values);
        if (flushes && [result, ...operands].some((values) => values.some(isSubnormal))) continue;
        // Of several complex numbers that hold a NaN, any may be the extreme.
        const isComplex = namesIn(claim).some((name) => isComplexType((tensors.get(name) as lf.Tensor).dtype));
        if (isComplex && /max|min/.test(claim) && operands.flat().some(({ value }) => !Number.isFinite(value)))
          continue;
        const [wanted, got] = [result, read.get(names[i]) as Values].map((values) => values.map(exactOf));
        // A maximum or minimum of 0 and -0 may be either.
        const same = (a: unknown, b: unknown): boolean => Object.is(a, b) || (a === b && /max|min/.test(claim));
        const at = wanted.findIndex((value, j) => !same(value, got[j]));
        if (at >= 0) return `${names[i]}[${at}] is ${show(got[at])}, where ${claim} is ${show(wanted[at])}`;
      }
    }
    return undefined;
  } catch (error) {
    return (error as Error).stack;
  } finally {
    undo.forEach((remove) => remove());
    lf.configure({ libraries: true });
    await lf.useDevice(backend);
  }
}

/** Without the lines that use a tensor which is no longer defined. */
function withoutOrphans(lines: readonly ExactLine[]): ExactLine[] {
  const defined = new Set<string>();
  return lines.flatMap((line) => {
    if (!namesIn(line.code).every((name) => defined.has(name))) return [];
    if (line.kind === 'define') line.names.forEach((name) => defined.add(name));
    const names = line.names.filter((name) => defined.has(name));
    return line.kind === 'read' && names.length === 0 ? [] : [{ ...line, names }];
  });
}

function print(lines: readonly ExactLine[], backend: BackendName): string {
  const texts = lines.map(({ kind, code, names }) => {
    if (kind === 'define') return `const ${names.length > 1 ? `[${names.join(', ')}]` : names[0]} = ${code};`;
    return kind === 'effect' ? `await ${code};` : `await lf.toHost(${names.join(', ')});`;
  });
  return ["import * as lf from 'linfuse';", `await lf.useDevice('${backend}');`, ...texts].join('\n');
}

/** What is wrong with one seed's program, with the fewest lines found that show it. */
export function checkExactSeed(seed: number, backend: BackendName, trials = 80): Promise<string | undefined> {
  return faultEitherWay(seed, backend, () => shortestFault(generateExact(seed, backend), backend, trials));
}

async function shortestFault(given: ExactLine[], backend: BackendName, trials: number): Promise<string | undefined> {
  let lines = given;
  let fault = await exactFaultOf(lines, backend);
  for (let line = lines.length - 1; fault && line >= 0 && trials-- > 0; line = Math.min(line, lines.length) - 1) {
    const fewer = withoutOrphans(lines.toSpliced(line, 1));
    const remaining = await exactFaultOf(fewer, backend);
    if (remaining) [lines, fault] = [fewer, remaining];
  }
  return fault && `${fault}\n${print(lines, backend)}`;
}
