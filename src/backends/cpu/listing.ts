// A kernel as text, a line for each statement that the wasm module is made from.
import { type Block, type Expression, type Kernel, type Memory, type Register, operandsOf } from '../../kernel/ir.ts';
import { splitInvariant } from './analysis.ts';

export function listing(kernel: Kernel): string {
  const lines: string[] = [];
  // Literals, scalars and ids are shown where they are used.
  const names = new Map<Register, string>();
  const show = (register: Register): string => names.get(register) ?? `v${register.id}`;
  const element = ({ space, index }: Memory, at: Register): string =>
    `${space === 'buffer' ? 'b' : space}${index}[${show(at)}]`;
  const typed = ({ id, dtype, lanes }: Register): string => `v${id}: ${dtype}${lanes > 1 ? `x${lanes}` : ''}`;

  function text(expression: Expression): string {
    const operands = operandsOf(expression).map(show).join(', ');
    switch (expression.kind) {
      case 'literal':
        return Object.is(expression.value, -0) ? '-0' : String(expression.value);
      case 'scalar':
        return `s${expression.index}`;
      case 'id':
        return expression.of === 'local' ? '0' : 'item';
      case 'instruction':
      case 'maths':
        return `${expression.name}(${operands})`;
      case 'call':
        return `${expression.callee.name}(${operands})`;
      case 'result':
        return `result(${operands}, ${expression.place})`;
      case 'word':
        return `${expression.half}Word(${operands})`;
      case 'table':
        return `[${expression.values.join(', ')}][${operands}]`;
      case 'lane':
        return `lane(${operands}, ${expression.lane})`;
      case 'load':
        return element(expression.memory, expression.index);
      case 'read':
        return operands;
      default:
        return `${expression.kind}(${operands})`;
    }
  }

  function nested(head: string, block: Block, indent: string): void {
    lines.push(`${indent}${head} {`);
    write(block, `${indent}  `);
    lines.push(`${indent}}`);
  }

  function write(block: Block, indent: string): void {
    const line = (content: string): number => lines.push(indent + content);
    for (const statement of block) {
      if (statement.kind === 'define') {
        const { result, expression } = statement;
        if (operandsOf(expression).length === 0) names.set(result, text(expression));
        else line(`${typed(result)} = ${text(expression)}`);
      } else if (statement.kind === 'declare') {
        line(`var ${typed(statement.variable)} = ${show(statement.value)}`);
      } else if (statement.kind === 'assign') {
        line(`${show(statement.variable)} = ${show(statement.value)}`);
      } else if (statement.kind === 'store') {
        line(`${element(statement.memory, statement.index)} = ${show(statement.value)}`);
      } else if (statement.kind === 'atomic') {
        const { result, operation, memory, index, value, expected } = statement;
        const operands = (expected ? [expected, value] : [value]).map(show).join(', ');
        line(`${typed(result)} = atomic ${operation}(${element(memory, index)}, ${operands})`);
      } else if (statement.kind === 'loop') {
        nested('loop', statement.body, indent);
      } else if (statement.kind === 'break' || statement.kind === 'return') {
        line(statement.kind);
      } else if (statement.kind === 'if') {
        nested(`if ${show(statement.condition)}`, statement.body, indent);
      } else if (statement.kind === 'for') {
        const [counter, start, end, step] = [statement.counter, statement.start, statement.end, statement.step].map(
          show,
        );
        nested(`for ${counter} from ${start} below ${end} by ${step}`, statement.body, indent);
      }
    }
  }

  const parameters = [
    ...kernel.buffers.map(({ dtype, written }, i) => `${written ? 'out ' : ''}b${i}: ${dtype}[]`),
    ...kernel.scalars.map((dtype, i) => `s${i}: ${dtype}`),
  ];
  const { invariant, perItem } = splitInvariant(kernel);
  write(invariant, '  ');
  nested('for each item', perItem, '  ');
  return `wasm kernel(${parameters.join(', ')}) {\n${lines.join('\n')}\n}\n`;
}
