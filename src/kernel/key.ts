import { type Block, type Expression, type Kernel, operandsOf, usesOf } from './ir.ts';

/** Text that is equal for two expressions exactly when they compute the same from the same registers. */
export function expressionKey(expression: Expression): string {
  let key: string = expression.kind + detailOf(expression);
  for (const operand of operandsOf(expression)) key += ` ${operand.id}`;
  return key;
}

function detailOf(expression: Expression): string | number {
  switch (expression.kind) {
    case 'literal':
      return Object.is(expression.value, -0) ? '-0' : expression.value;
    case 'scalar':
      return expression.index;
    case 'id':
      return expression.of;
    case 'instruction':
    case 'maths':
      return expression.name;
    case 'word':
    case 'roundToHalf':
      return expression.half;
    case 'part':
      return expression.part;
    case 'call':
      return expression.callee.name;
    case 'result':
      return expression.place;
    case 'table':
      return expression.values.join();
    case 'lane':
      return expression.lane;
    case 'load':
      return `${expression.memory.space}${expression.memory.index}${expression.aligned}`;
    default:
      return '';
  }
}

function blockKey(block: Block): string {
  const lines = block.map((statement) => {
    if (statement.kind === 'define') {
      const { id, dtype, lanes } = statement.result;
      return `${id}${dtype}x${lanes}=${expressionKey(statement.expression)}`;
    }
    let line = `${statement.kind} ${usesOf(statement).map((register) => register.id)}`;
    if ('variable' in statement) line += ` ${statement.variable.id}`;
    if ('counter' in statement) line += ` ${statement.counter.id}`;
    if ('memory' in statement) line += ` ${statement.memory.space}${statement.memory.index}`;
    if (statement.kind === 'atomic') line += ` ${statement.operation} ${statement.result.id}`;
    if (statement.kind === 'barrier') line += statement.fence;
    if ('aligned' in statement) line += ` ${statement.aligned}`;
    return 'body' in statement ? `${line}{${blockKey(statement.body)}}` : line;
  });
  return lines.join(';');
}

/** Text that is equal for two kernels exactly when their IR is. */
export function kernelKey({ body, ...signature }: Kernel): string {
  return JSON.stringify(signature) + blockKey(body);
}
