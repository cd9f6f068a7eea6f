// The text of an einsum, such as `ij,jk->ik`.
import { ParseError, ShapeError, describeValue } from '../../../core/errors.ts';
import { type Shape, formatShape } from '../../../core/shape.ts';

/** A letter, or for an axis under `...` its place from the end of them, as `...1`. */
export type Label = string;

interface Subscripts {
  /** For each operand, the label of each axis. */
  readonly inputs: readonly (readonly Label[])[];
  readonly output: readonly Label[];
}

/** A letter or `...`, and where it stands. */
interface Token {
  readonly text: string;
  readonly place: number;
}

const ellipsis = '...';

function fault(text: string, place: number, cause: string): ParseError {
  return new ParseError(`einsum: ${describeValue(text)}, character ${place + 1}: ${cause}`);
}

/** `operands` is how many the caller gave. */
function tokenise(text: string, operands: number): { inputs: Token[][]; output?: Token[]; arrow: number } {
  const inputs: Token[][] = [[]];
  let output: Token[] | undefined;
  let arrow = text.length;
  const given = `${operands} ${operands === 1 ? 'was' : 'were'} given`;
  for (const { 0: token, index: place } of text.matchAll(/\.\.\.|->|[^ ]/gu)) {
    const tokens = output ?? inputs[inputs.length - 1];
    if (token === ',') {
      if (output) throw fault(text, place, 'there is only one output, so no comma may follow "->"');
      if (inputs.push([]) > operands) throw fault(text, place, `operand ${inputs.length} starts here, but ${given}`);
    } else if (token === '->') {
      if (output) throw fault(text, place, '"->" comes a second time');
      [output, arrow] = [[], place];
    } else if (token !== ellipsis && !/^[a-zA-Z]$/.test(token)) {
      throw fault(text, place, `${describeValue(token)} is not a letter from a to z or A to Z, a comma, "..." or "->"`);
    } else if ((output || token === ellipsis) && tokens.some((earlier) => earlier.text === token)) {
      throw fault(text, place, `"${token}" comes twice in ${output ? 'the output' : 'one operand'}`);
    } else {
      tokens.push({ text: token, place });
    }
  }
  if (inputs.length !== operands) throw fault(text, arrow, `the operands end after ${inputs.length}, but ${given}`);
  return { inputs, output, arrow };
}

function expand(tokens: readonly Token[], unnamed: number): Label[] {
  return tokens.flatMap(({ text }) =>
    text === ellipsis ? Array.from({ length: unnamed }, (_, i) => `${ellipsis}${unnamed - i}`) : text,
  );
}

/** The labels of operands of these shapes, and of the result. */
export function parseSubscripts(text: unknown, shapes: readonly Shape[]): Subscripts {
  if (typeof text !== 'string') {
    throw new ParseError(`einsum: the subscripts come first, as text such as "ij,jk->ik", not ${describeValue(text)}`);
  }
  const { inputs: written, output, arrow } = tokenise(text, shapes.length);
  let unnamed = 0;
  const inputs = written.map((tokens, i) => {
    const named = tokens.filter((token) => token.text !== ellipsis).length;
    const rest = shapes[i].length - named;
    if (rest < 0 || (rest > 0 && named === tokens.length)) {
      const labels = describeValue(tokens.map((token) => token.text).join(''));
      throw new ShapeError(
        `einsum: operand ${i + 1} is ${formatShape(shapes[i])}, which ${labels} does not fit: give each axis a letter, or write "..." for several`,
      );
    }
    unnamed = Math.max(unnamed, rest);
    return expand(tokens, rest);
  });

  const letters = inputs.flat().filter((label) => !label.startsWith(ellipsis));
  if (!output) {
    const single = letters.filter((label) => letters.indexOf(label) === letters.lastIndexOf(label));
    return { inputs, output: [...expand([{ text: ellipsis, place: arrow }], unnamed), ...single.sort()] };
  }
  const unknown = output.find((token) => token.text !== ellipsis && !letters.includes(token.text));
  if (unknown) throw fault(text, unknown.place, `"${unknown.text}" is in the output but in no operand`);
  if (unnamed > 0 && !output.some((token) => token.text === ellipsis)) {
    throw fault(text, arrow, 'the output needs "..." for the axes that it stands for in the operands');
  }
  return { inputs, output: expand(output, unnamed) };
}
