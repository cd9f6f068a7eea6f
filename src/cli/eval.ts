// `linfuse eval`: a formula over files and numbers.
import type { Command } from 'commander';
import { dtypes, isComplex, isLong } from '../core/dtype.ts';
import { DTypeError, LinfuseError, ParseError, describeValue } from '../core/errors.ts';
import { parse } from '../expr/syntax/parse.ts';
import { isOperator } from '../expr/syntax/partials.ts';
import type { Tree } from '../expr/syntax/tree.ts';
import { formula } from '../formula/formula.ts';
import { textBytes } from '../io/input/encoding.ts';
import { SparseMatrix } from '../sparse/matrix.ts';
import { tensor } from '../tensor/functions/making.ts';
import { explain } from '../tensor/functions/running.ts';
import { toHostArray } from '../tensor/host.ts';
import { nodeFrom, nodeIn } from '../tensor/operands/operand.ts';
import { Tensor } from '../tensor/tensor.ts';
import { type Input, type InputOptions, Reader } from './input.ts';
import { type CommonOptions, addDeviceOption, addFileOptions, list, numberOf, openDevice } from './options.ts';
import { Destination, type OutputOptions } from './output.ts';

interface EvalOptions extends CommonOptions, InputOptions, OutputOptions {
  readonly explain?: boolean;
  readonly names?: string[];
}

type Operand = Input | { readonly value: number; readonly columns?: undefined };

const afterword = `
A value is a number, a list such as [[1,2],[3,4]], a file (CSV, .npy, .npz or
Matrix Market, plain or in gzip), or - for standard input. FILE:a,b takes columns
of a table, and FILE:a an array of an archive. One column is a vector.

Examples:
  linfuse eval "A @ x + b" A=a.csv x=x.npy b=1.5 --out y.npy
  linfuse eval "(X - mean(X, 0)) / std(X, 0)" X=table.csv --explain
  linfuse eval "sum(price * count)" sales.csv
  seq 100 | linfuse eval "sum(x^2)" x=- --json`;

export function addEval(program: Command): void {
  const command = program
    .command('eval')
    .description('evaluate a formula over files and numbers')
    .argument('<formula>', 'such as "A @ x + b", or - to read it from standard input')
    .argument('[values...]', 'NAME=VALUE for each name, or one FILE whose columns or arrays give the rest')
    .option('--json', 'print the result as JSON, with its shape and type')
    .option('--explain', 'also print the kernels, on standard error')
    .option('--names <list>', 'names for the columns of the result', list)
    .addHelpText('after', afterword)
    .action(run);
  addFileOptions(addDeviceOption(command), [...dtypes.filter((dtype) => !isComplex(dtype)), 'stored']);
}

/** A formula such as `-x^2` looks like an option. A space before it tells the parser that it is none. */
export function shieldFormulas(program: Command, args: readonly string[]): string[] {
  const command = program.commands.find((known) => known.name() === 'eval');
  const isValue = (i: number): boolean => !!command?.options.some((one) => one.required && one.long === args[i - 1]);
  return args.map((arg, i) =>
    args[0] === 'eval' && /^-[^-]/.test(arg) && arg !== '-h' && !isValue(i) ? ` ${arg}` : arg,
  );
}

async function operandOf(name: string, text: string, reader: Reader): Promise<Operand> {
  const dtype = reader.namedType ?? 'float64';
  const number = numberOf(text);
  if (isLong(dtype) && /^[+-]?\d{16,}$/.test(text.trim())) return { value: tensor(BigInt(text), { dtype }) };
  if (number !== undefined) return { value: number };
  if (/^[+-]?\d+(,\d+)+$/.test(text)) {
    throw new ParseError(
      `${name}=${text}: write a number with a point, as in 1.5, and a list in brackets, as in [1,5]`,
    );
  }
  if (!/^\[[^]*\]$/.test(text.trim())) return reader.read(text);
  let values: number[];
  try {
    // JSON.parse would round long integers.
    const quoted = text.replaceAll(/(?<=[[,\s])-?\d{16,}(?=[\],\s])/g, '"$&"');
    values = JSON.parse(quoted, (_, item) => (typeof item === 'string' && !text.includes('"') ? BigInt(item) : item));
  } catch {
    throw new ParseError(`${name}: ${describeValue(text)} is not a list of numbers such as [[1, 2], [3, 0.5]]`);
  }
  return { value: tensor(values, { dtype }) };
}

async function operandsOf(
  variables: readonly string[],
  args: readonly string[],
  reader: Reader,
): Promise<Map<string, Operand>> {
  const operands = new Map<string, Operand>();
  const files: string[] = [];
  for (const arg of args) {
    const [, name, text] = /^\s*([\p{ID_Start}_]\p{ID_Continue}*)\s*=([^]*)$/u.exec(arg) ?? [];
    if (name === undefined) files.push(arg);
    else if (operands.has(name)) throw new LinfuseError(`${name} is given twice`);
    else if (text === '') throw new LinfuseError(`${name}= has no value: put no space after the =`);
    else operands.set(name, await operandOf(name, text, reader));
  }
  const open = variables.filter((name) => !operands.has(name));
  if (files.length > Math.min(open.length, 1)) {
    throw new LinfuseError(
      `${describeValue(files.at(-1))} is not NAME=VALUE: put the formula in quotes, and name each file`,
    );
  }
  for (const name of files.length > 0 ? open : []) operands.set(name, await reader.readPart(files[0], name));
  return operands;
}

/** A sparse matrix stays so where the formula allows it, as on the left of `@`. A weak result takes `--dtype`. */
function valueOf(text: string, operands: ReadonlyMap<string, Operand>, reader: Reader): Tensor {
  const values = [...operands].map(([name, { value }]) => [name, value] as const);
  const calculate = (named: (readonly unknown[])[]): Tensor => {
    const result = formula(text)(Object.fromEntries(named));
    return reader.namedType ? new Tensor(nodeIn('eval', nodeFrom('eval', result), reader.namedType)) : result;
  };
  try {
    return calculate(values);
  } catch (thrown) {
    if (!(thrown instanceof DTypeError) || !values.some(([, value]) => value instanceof SparseMatrix)) throw thrown;
  }
  const dense = values.map(([name, value]) => [
    name,
    value instanceof SparseMatrix ? reader.dense(value, `${name}: this formula`) : value,
  ]);
  return calculate(dense);
}

/** The names of a table that reaches the result through elementwise operators alone, and so keeps its columns. */
function columnsOf(tree: Tree, operands: ReadonlyMap<string, Operand>): readonly string[] | undefined {
  if (tree.kind === 'name') return operands.get(tree.name)?.columns;
  if (tree.kind !== 'call' || !isOperator(tree.name)) return undefined;
  return tree.args.map((arg) => columnsOf(arg, operands)).find(Boolean);
}

async function run(given: string, args: string[], options: EvalOptions): Promise<void> {
  const destination = new Destination(options);
  const reader = new Reader(options);
  const typed =
    given === '-' ? new TextDecoder().decode(textBytes('standard input', await reader.bytesOf('-'))) : given;
  const text = typed.trim();
  const { variables } = formula(text);
  await openDevice(options);
  const operands = await operandsOf(variables, args, reader);
  const result = valueOf(text, operands, reader);

  const plan = options.explain ? explain(result) : undefined;
  if (plan && !options.json) process.stderr.write(`${plan}\n`);
  const array = toHostArray('eval', await result.toHost());
  const columns = options.names ?? columnsOf(parse('formula', text, false), operands);
  await destination.deliver({ array, columns }, { kernels: plan?.kernels }, 'data');
}
