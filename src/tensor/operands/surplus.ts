// JavaScript drops arguments that a function does not name. Where NumPy or `Math` gives them a meaning, as in
// `reshape(-1, 1)` or `hypot(x, y, z)`, that would be a wrong answer with no sign of it.
import { LinfuseError, describeValue } from '../../core/errors.ts';

const axesTogether = 'give the axes as one array, as in [0, 1]';
const inPairs = "it takes two operands: chain the calls, or pass it to an array's reduce";
const oneMatrix = 'it takes one matrix: for the generalised problem of A and B, pass solve(B, A)';

const waysOut = {
  reshape: 'give the shape as one array, as in [-1, 1]; the order is always row-major',
  broadcastTo: 'give the shape as one array, as in [2, 3]',
  tile: 'give the counts as one array, as in [2, 3]',
  flip: axesTogether,
  squeeze: axesTogether,
  expandDims: axesTogether,
  fftshift: axesTogether,
  ifftshift: axesTogether,
  flatten: 'it joins all axes in row-major order: use reshape to keep some, or transpose first',
  round: 'it takes no decimals: for two, write x.mul(100).round().div(100)',
  take: 'it has no options: to wrap indices, use mod',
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
};

/** Refuses a call with more than `count` arguments. The index and the array that `map` and `reduce` add do not count. */
export function refuseSurplus(operation: keyof typeof waysOut, given: ArrayLike<unknown>, count: number): void {
  const surplus = given[count];
  if (surplus === undefined) return;
  const list = given[count + 1];
  if (typeof surplus === 'number' && Array.isArray(list) && Object.is(list[surplus], given[count - 1])) return;
  throw new LinfuseError(`${operation}: ${describeValue(surplus)} is an argument too many: ${waysOut[operation]}`);
}
