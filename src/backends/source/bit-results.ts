import type { Expression, KernelFunction, Register } from '../../kernel/ir.ts';

/**
 * Whether a function's result is a parameter, a literal or put together from bits, whichever way its selects go. A
 * compiler then has no last operation to contract or regroup with what uses the result.
 */
export function endsInBits({ parameters, body, results }: KernelFunction): boolean {
  const definitions = new Map<Register, Expression>();
  for (const statement of body)
    if (statement.kind === 'define') definitions.set(statement.result, statement.expression);
  const isBits = (register: Register): boolean => {
    const expression = definitions.get(register);
    if (!expression) return parameters.includes(register);
    if (expression.kind === 'literal') return true;
    if (expression.kind === 'instruction')
      return expression.name === 'select' && expression.operands.slice(1).every(isBits);
    const source = expression.kind === 'bitcast' ? definitions.get(expression.operand) : undefined;
    // A mask or a flip may be no more than `abs` or a negation, which a compiler sees through.
    return source?.kind === 'instruction' && (source.name === 'add' || source.name === 'bitOr');
  };
  return results.every(isBits);
}
