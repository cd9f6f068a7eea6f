// JavaScript drops arguments that a function does not name. Where NumPy or `Math` gives them a meaning, as in
// `reshape(-1, 1)`, `hypot(x, y, z)` or `add(a, b, out)`, that would be a wrong answer with no sign of it.
import { LinfuseError, describeValue } from './errors.ts';

const axesTogether = 'give the axes as one array, as in [0, 1]';
const inPairs = "it takes two operands: chain the calls, or pass it to an array's reduce";
const oneMatrix = 'it takes one matrix: for the generalised problem of A and B, pass solve(B, A)';

/** What the caller probably meant, where that is known. */
const waysOut = new Map(
  Object.entries({
    reshape: 'give the shape as one array, as in [-1, 1]; the order is always row-major',
    broadcastTo: 'give the shape as one array, as in [2, 3]',
    tile: 'give the counts as one array, as in [2, 3]',
    flip: axesTogether,
    squeeze: axesTogether,
    expandDims: axesTogether,
    transpose: axesTogether,
    fftshift: axesTogether,
    ifftshift: axesTogether,
    flatten: 'it joins all axes in row-major order: use reshape to keep some, or transpose first',
    round: 'it takes no decimals: for two, write x.mul(100).round().div(100)',
    log: 'it takes no base: use log2 or log10, or divide by Math.log(base)',
    item: 'it reads a tensor of one element: for one of many, use get(...index)',
    diag: 'it has no options: convert with astype',
    eig: oneMatrix,
    eigvals: oneMatrix,
    svdvals: 'it has no options',
    circulant: 'it has no options: convert the column with astype',
    'sparse.kron': 'it takes two matrices and no options: chain the calls, and convert the result',
    saveNpy: 'it has no options: convert with astype, or use saveNpz for several arrays',
    add: inPairs,
    mul: inPairs,
    hypot: inPairs,
    minimum: inPairs,
    maximum: inPairs,
    and: inPairs,
    or: inPairs,
    matmul: inPairs,
  }),
);

/** Whether the last two arguments are the index and the array that `map`, `forEach` and `reduce` add. */
function isArrayCallback(given: ArrayLike<unknown>): boolean {
  const [element, index, list] = Array.from(given).slice(-3);
  return typeof index === 'number' && Array.isArray(list) && index in list && Object.is(list[index], element);
}

function checkSurplus(operation: string, given: ArrayLike<unknown>, count: number): void {
  const surplus = Array.from(given).find((value, i) => i >= count && value !== undefined);
  if (surplus === undefined || (given.length - 2 >= count && isArrayCallback(given))) return;
  const wayOut = waysOut.get(operation) ?? (count === 0 ? 'it takes none' : `it takes at most ${count}`);
  throw new LinfuseError(`${operation}: ${describeValue(surplus)} is an argument too many: ${wayOut}`);
}

/** Refuses a call with more than `count` arguments. Every public function of fixed arity starts with it. */
export function refuseSurplus(operation: string, given: ArrayLike<unknown>, count: number): void {
  if (given.length > count) checkSurplus(operation, given, count);
}

type Method = (this: unknown, ...args: unknown[]) => unknown;

/** `JSON.stringify` passes a key to `toJSON`. */
const calledByJavaScript = ['constructor', 'toJSON'];

/**
 * Makes every method of a class refuse more arguments than it names. A function's `length` stops at its first default or
 * rest parameter, so `counts` gives the number for each method that has one.
 */
export function refuseSurplusInMethods(prototype: object, counts: Readonly<Record<string, number>> = {}): void {
  for (const [name, { value }] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    if (typeof value !== 'function' || calledByJavaScript.includes(name)) continue;
    const method = value as Method;
    const count = Object.hasOwn(counts, name) ? counts[name] : method.length;
    if (count === Infinity) continue;
    const checked = function (this: unknown): unknown {
      if (arguments.length > count) checkSurplus(name, Array.from(arguments), count);
      return Reflect.apply(method, this, arguments);
    };
    Object.defineProperty(prototype, name, { value: Object.defineProperty(checked, 'name', { value: name }) });
  }
}

/** Makes each function a method of its first argument. It refuses more arguments than it names, unless it is `variadic`. */
export function defineMethods(
  prototype: object,
  functions: Readonly<Record<string, (...args: never[]) => unknown>>,
  variadic: readonly string[],
): void {
  for (const [name, operate] of Object.entries(functions as Record<string, Method>)) {
    const count = variadic.includes(name) ? Infinity : operate.length - 1;
    const { [name]: value } = {
      [name](...given: unknown[]): unknown {
        if (given.length > count) checkSurplus(name, given, count);
        return operate(this, ...given);
      },
    };
    Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
  }
}
