// Counter-based random numbers: element i of a draw is Threefry of i, so it is lazy and the same on every device.
import {
  type AnyFloat,
  type DType,
  type FloatType,
  computeTypeOf,
  epsilonOf,
  isInteger,
  isLong,
  leastNormalOf,
  precisionOf,
  rangeOf,
  roundTo,
} from '../../core/dtype.ts';
import { DTypeError, LinfuseError, describeValue } from '../../core/errors.ts';
import { type Shape, sizeOf } from '../../core/shape.ts';
import { apply, convert } from '../../expr/elementwise.ts';
import { constant, indices } from '../../expr/leaves.ts';
import type { Node } from '../../expr/node.ts';
import { threefry } from '../../expr/threefry.ts';
import { reshape } from '../../expr/views.ts';
import { allocate, arrayNode } from '../operands/data.ts';
import { hostNumberArgument } from '../operands/operand.ts';
import {
  type HostNumber,
  TracedNumber,
  activeRecording,
  activeTrace,
  derive,
  deriveArray,
  numberNode,
} from '../operands/trace.ts';

/** What a draw is a function of. One with no seed also depends on the turn of each loop around it, and on its lane in a batch. */
export type Source = readonly [seed: HostNumber, stream: HostNumber, positions: readonly Node[]];

let globalSeed: number | undefined;
let drawsMade = 0;
/** The position, in a longer draw, of the first element of the draws that are being built. */
let firstElement = 0;

const highWord = (value: number): number => Math.floor(value / 2 ** 32);
const randomSeed = (): number => Math.floor(Math.random() * 2 ** 53);
const wholeOf53Bits = ([high, low]: [number, number]): number => (high >>> 11) * 2 ** 32 + low;

function checkSeed(operation: string, what: string, value: unknown): number {
  if (Number.isSafeInteger(value) && (value as number) >= 0) return value as number;
  throw new DTypeError(`${operation}: ${what} is a whole number from 0 to 2^53 - 1, not ${describeValue(value)}`);
}

export function setSeed(seed: unknown): void {
  if (activeTrace) {
    throw new LinfuseError(
      `random.seed: inside ${activeTrace.operation} it would run only once: call it outside, or give the draw a { seed }`,
    );
  }
  globalSeed = checkSeed('random.seed', 'the seed', seed);
  drawsMade = 0;
}

export function skipDraws(count: number): void {
  drawsMade += count;
}

/** Gives a function that takes back the draws with no seed that are made from now on. */
export function markDraws(): () => void {
  const [trace, traced, made] = [activeRecording, activeRecording?.draws ?? 0, drawsMade];
  return () => {
    if (trace) trace.draws = traced;
    else drawsMade = made;
  };
}

/** Lets processes agree on the draws that have no seed: `share` gets this one's state, and gives the one to go on from. */
export function shareDraws(share: (state: [seed: number, draws: number]) => [number, number]): void {
  [globalSeed, drawsMade] = share([globalSeed ?? randomSeed(), drawsMade]);
}

/** Makes what `build` draws a stretch of a longer draw, from its element `first` on. */
export function drawingFrom<T>(first: number, build: () => T): T {
  firstElement = first;
  try {
    return build();
  } finally {
    firstElement = 0;
  }
}

function seedOfDraw(draw: number): number {
  globalSeed ??= randomSeed();
  return wholeOf53Bits(threefry(draw >>> 0, highWord(draw), globalSeed >>> 0, highWord(globalSeed)));
}

function freshSeed(): HostNumber {
  if (!activeRecording) return seedOfDraw(drawsMade++);
  const offset = activeRecording.draws++;
  const seed = (): number => seedOfDraw(drawsMade + offset);
  return new TracedNumber(activeRecording.addSlot(seed), seed());
}

/** With no seed this uses up a draw, so it comes after the other checks. */
export function sourceOf(operation: string, seed: unknown, stream: unknown = 0): Source {
  const checked = (what: string, given: unknown): HostNumber =>
    derive([hostNumberArgument(operation, what, given)], (value) => checkSeed(operation, what, value));
  const checkedStream = checked('stream', stream);
  if (seed !== undefined) return [checked('seed', seed), checkedStream, []];
  return [freshSeed(), checkedStream, activeTrace?.positions ?? []];
}

/** An element may need several random words, and each has a key of its own. */
function keyOf(seed: number, stream: number, word: number): [number, number] {
  return threefry(stream >>> 0, highWord(stream) * 256 + word, seed >>> 0, highWord(seed));
}

const uint = (value: number): Node => constant(value, 'uint32');

/** The counter has 32 bits, so each further lap of it has a key of its own. */
function keyNodes([ownSeed, ownStream, positions]: Source, word: number, lap: number): Node[] {
  const inLap = (key: [number, number]): [number, number] => (lap === 0 ? key : threefry(lap, 0, ...key));
  const first = [0, 1].map((half) =>
    numberNode(
      derive([ownSeed, ownStream], (seed, stream) => inLap(keyOf(seed, stream, word))[half]),
      'uint32',
    ),
  );
  return positions.reduce((key, position) => {
    const counter = convert(position, 'uint32');
    return [counter, apply('bitXor', counter, uint(2 ** 31))].map((own) => apply('randomBits', own, ...key));
  }, first);
}

function randomWords(source: Source, shape: Shape, word: number): Node {
  const [lap, start] = [highWord(firstElement), firstElement >>> 0];
  const places = reshape(convert(indices(sizeOf(shape)), 'uint32'), shape);
  const counter = start === 0 ? places : apply('add', places, uint(start));
  const key = keyNodes(source, word, lap);
  if (start + sizeOf(shape) <= 2 ** 32) return apply('randomBits', counter, ...key);
  const wrapped = apply('lt', counter, uint(start));
  const halves = keyNodes(source, word, lap + 1).map((next, half) => apply('where', wrapped, next, key[half]));
  return apply('randomBits', counter, ...halves);
}

const fitsOneWord = (dtype: FloatType): boolean => precisionOf(dtype) <= 32;

/** In [0, 1), from words `first` and `first + 1`. Every step is exact, fused or not. */
function fractions(source: Source, shape: Shape, dtype: FloatType, first: number): Node {
  const top = (word: number, bits: number): Node =>
    convert(apply('shiftRight', randomWords(source, shape, word), uint(32 - bits)), dtype);
  if (fitsOneWord(dtype)) return apply('mul', top(first, 24), constant(2 ** -24, dtype));
  const whole = apply('mad', top(first, 27), constant(2 ** 26, dtype), top(first + 1, 26));
  return apply('mul', whole, constant(2 ** -53, dtype));
}

/** The next value of the type above or below one of its finite values. */
function neighbour(value: number, dtype: AnyFloat, direction: 1 | -1): number {
  let step = direction * epsilonOf(dtype) * Math.max(Math.abs(value) / 4, leastNormalOf(dtype));
  while (Number.isFinite(value) && roundTo(dtype, value + step) === value) step *= 2;
  return roundTo(dtype, value + step);
}

/** The least and the greatest value of the type in [low, high), and the width that is spread over. */
function intervalOf(low: number, high: number, dtype: AnyFloat): [least: number, greatest: number, width: number] {
  const [start, end] = [roundTo(dtype, low), roundTo(dtype, high)];
  const least = start < low ? neighbour(start, dtype, 1) : start;
  const width = roundTo(computeTypeOf(dtype), end - least);
  if (width > 0 && width < Infinity) return [least, neighbour(end, dtype, -1), width];
  throw new DTypeError(`random.uniform: from ${low} up to ${high} is no finite range that holds a ${dtype} value`);
}

export function uniform(shape: Shape, bounds: readonly HostNumber[], dtype: AnyFloat, draw: () => Source): Node {
  const working = computeTypeOf(dtype);
  if (bounds[0] === 0 && bounds[1] === 1 && working === dtype) return fractions(draw(), shape, working, 0);
  const [least, greatest, width] = [0, 1, 2].map((i) =>
    numberNode(
      derive(bounds, (low, high) => intervalOf(low, high, dtype)[i]),
      working,
    ),
  );
  const offsets = apply('mul', fractions(draw(), shape, working, 0), width);
  return convert(apply('minimum', apply('add', offsets, least), greatest), dtype);
}

/** Box and Muller's transform. The radius comes from (0, 1], so its logarithm is finite. */
export function standardNormal(shape: Shape, dtype: FloatType, source: Source): Node {
  const float = (value: number): Node => constant(value, dtype);
  // Rounding all 32 bits, where a fraction has 24, takes the tails of float32 from 5.8 to 6.7 deviations.
  const positive = fitsOneWord(dtype)
    ? apply('mul', apply('add', convert(randomWords(source, shape, 0), dtype), float(0.5)), float(2 ** -32))
    : apply('sub', float(1), fractions(source, shape, dtype, 0));
  const radius = apply('sqrt', apply('mul', apply('abs', apply('log', positive)), float(2)));
  return apply('mul', radius, apply('cos', apply('mul', fractions(source, shape, dtype, 2), float(Math.PI))));
}

function spanOf(low: number, high: number, dtype: DType): number {
  const [least, greatest] = rangeOf(dtype);
  const [lowest, highest] = [Math.max(least, -(2 ** 53)), Math.min(greatest + 1, 2 ** 53)];
  if (
    Number.isInteger(low) &&
    Number.isInteger(high) &&
    lowest <= low &&
    low < high &&
    high <= highest &&
    high - low <= 2 ** 53
  ) {
    return high - low;
  }
  throw new DTypeError(
    `random.integers: low ${low} and high ${high} must be whole, rising, and within ${dtype} and 2^53`,
  );
}

/** As `integers`, with a fraction of 96 bits that is taken 8 at a time. */
function longIntegers(shape: Shape, bounds: readonly HostNumber[], dtype: DType, draw: () => Source): Node {
  const span = numberNode(
    derive(bounds, (low, high) => spanOf(low, high, dtype)),
    dtype,
  );
  const source = draw();
  const digits = [2, 1, 0].flatMap((word) => {
    const bits = randomWords(source, shape, word);
    return [0, 8, 16, 24].map((place) =>
      convert(apply('bitAnd', apply('shiftRight', bits, uint(place)), uint(255)), dtype),
    );
  });
  const offsets = digits.reduce(
    (carry, digit) => apply('shiftRight', apply('mad', digit, span, carry), constant(8, dtype)),
    constant(0, dtype),
  );
  return apply('add', offsets, numberNode(bounds[0], dtype));
}

/**
 * The whole part of the span times a fraction of 64 random bits, whose bias is below 2^-32. The product is taken 16 bits at
 * a time from the lowest, so nothing passes 32 bits.
 */
export function integers(shape: Shape, bounds: readonly HostNumber[], dtype: DType, draw: () => Source): Node {
  if (!isInteger(dtype)) throw new DTypeError(`random.integers: it makes integers, not ${dtype}`);
  if (isLong(dtype)) return longIntegers(shape, bounds, dtype, draw);
  const fromBounds = (compute: (span: number, low: number) => number): Node =>
    numberNode(
      derive(bounds, (low, high) => compute(spanOf(low, high, dtype), low)),
      'uint32',
    );
  const spanLow = fromBounds((span) => span % 2 ** 16);
  const spanHigh = fromBounds((span) => Math.floor(span / 2 ** 16));
  const lower = (word: Node): Node => apply('bitAnd', word, uint(0xffff));
  const upper = (word: Node): Node => apply('shiftRight', word, uint(16));
  const source = draw();
  const digits = [1, 0].map((word) => randomWords(source, shape, word)).flatMap((word) => [lower(word), upper(word)]);
  const offsets = digits.reduce((carry, digit) => {
    const rest = upper(apply('mad', digit, spanLow, lower(carry)));
    return apply('add', apply('mad', digit, spanHigh, upper(carry)), rest);
  }, uint(0));
  return convert(
    apply(
      'add',
      offsets,
      fromBounds((_, low) => low >>> 0),
    ),
    dtype,
  );
}

/** Fisher and Yates's shuffle, on the host. */
export function permutation(length: number, [ownSeed, ownStream, positions]: Source): Node {
  if (positions.length > 0) {
    throw new LinfuseError(
      `random.permutation: the host would make it only once for all of a ${activeTrace?.operation}: use random.uniform([n]).argsort()`,
    );
  }
  return deriveArray([ownSeed, ownStream], [length], 'int32', (seed, stream) => {
    const [key0, key1] = keyOf(seed, stream, 0);
    const data = allocate('random.permutation', 'int32', length);
    for (let i = 0; i < length; i++) {
      const other = wholeOf53Bits(threefry(i, 0, key0, key1)) % (i + 1);
      data[i] = data[other];
      data[other] = i;
    }
    return arrayNode({ dtype: 'int32', shape: [length], data });
  });
}
