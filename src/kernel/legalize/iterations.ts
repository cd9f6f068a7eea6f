// Counts the iterations that emulation adds to a kernel, for the drivers that cut loops short.
import { isLong, partOf } from '../../core/dtype.ts';
import type { Block, Kernel, Statement } from '../ir.ts';
import { legalize, uses } from './index.ts';
import { shaderHardware } from './native.ts';

/** The longest `for` of any function, which is that of `fmod` in `float64`. */
const longestFor = 90;

export interface AddedIterations {
  readonly once: number;
  /** The most in one iteration of any loop of the kernel's own. */
  readonly each: number;
}

const counted = new WeakMap<Kernel, AddedIterations>();

export function addedIterations(kernel: Kernel): AddedIterations {
  if (!uses(kernel, (dtype) => isLong(dtype) || partOf(dtype) === 'float64')) return { once: 0, each: 0 };
  if (!counted.has(kernel)) counted.set(kernel, count(legalize(kernel, shaderHardware).body));
  return counted.get(kernel)!;
}

function count(body: Block): AddedIterations {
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
      const known = statement.kind === 'loop' ? statement.iterations : inFunction ? longestFor : undefined;
      // The test that leaves a loop counts too.
      if (known !== undefined) return (known + 1) * (inner + 1);
      each = Math.max(each, inner);
      return 0;
    };
    return block.reduce((sum, statement) => sum + inStatement(statement), 0);
  };
  const once = inBlock(body, false);
  return { once, each };
}
