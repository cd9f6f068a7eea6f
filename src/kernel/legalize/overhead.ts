// What a kernel grows to on a shader, once its 64-bit types are emulated.
import { isLong, partOf } from '../../core/dtype.ts';
import type { Block, Expression, Kernel, Statement } from '../ir.ts';
import { legalize, uses } from './index.ts';
import { shaderHardware } from './native.ts';

export interface Overhead {
  /** The instructions that a driver compiles, with every call inlined. */
  readonly instructions: number;
  /** Loop iterations that emulation adds outside the kernel's own loops. */
  readonly once: number;
  /** The most that it adds in one iteration of any of those. */
  readonly each: number;
}

/** The longest `for` of any function, which is that of `fmod` in `float64`. */
const longestFor = 90;

/** These only rename values. */
const free: ReadonlySet<Expression['kind']> = new Set(['literal', 'splat', 'lane', 'pack', 'result', 'bitcast']);

/** Undefined for a kernel without 64-bit types. */
export function overheadOf(kernel: Kernel): Overhead | undefined {
  if (!uses(kernel, (dtype) => isLong(dtype) || partOf(dtype) === 'float64')) return undefined;
  const { body } = legalize(kernel, shaderHardware);
  return { instructions: instructionsIn(body), ...iterationsIn(body) };
}

function instructionsIn(block: Block): number {
  const inStatement = (statement: Statement): number => {
    if (statement.kind !== 'define') return 1 + ('body' in statement ? instructionsIn(statement.body) : 0);
    const { result, expression } = statement;
    if (expression.kind === 'call') return result.lanes * instructionsIn(expression.callee.body);
    return free.has(expression.kind) ? 0 : result.lanes;
  };
  return block.reduce((sum, statement) => sum + inStatement(statement), 0);
}

function iterationsIn(body: Block): Pick<Overhead, 'once' | 'each'> {
  let each = 0;
  const inBlock = (block: Block, inFunction: boolean): number => {
    const inStatement = (statement: Statement): number => {
      if (statement.kind === 'define') {
        const { result, expression } = statement;
        return expression.kind === 'call' ? result.lanes * inBlock(expression.callee.body, true) : 0;
      }
      if (!('body' in statement)) return 0;
      const inner = inBlock(statement.body, inFunction);
      if (statement.kind === 'if') return inner;
      // The test that leaves a loop counts too.
      if (statement.kind === 'loop' && statement.iterations) return statement.iterations * (inner + 1) + 1;
      if (inFunction) return (longestFor + 1) * (inner + 1);
      each = Math.max(each, inner);
      return 0;
    };
    return block.reduce((sum, statement) => sum + inStatement(statement), 0);
  };
  const once = inBlock(body, false);
  return { once, each };
}
