// What the primitives behind scans, sorts and scattered sums mean, by their names, with none of their bodies.
import type { DType } from '../../src/core/dtype.ts';
import { type Shape, sizeOf } from '../../src/core/shape.ts';
import { primitiveOf } from '../../src/expr/calls.ts';
import type { Node, Primitive } from '../../src/expr/node.ts';
import { type Bounded, exactly, open } from './reference-bounds.ts';
import { compare, maySwap, operate, runningProducts, runningSums, sum } from './reference-complex.ts';

type Elements = readonly Bounded[];

/** Replaces each line along an axis by what `change` makes of it. `change` gets that line of every array. */
function mapLines(
  shape: Shape,
  axis: number,
  arrays: readonly Elements[],
  change: (...lines: Elements[]) => Elements,
): Bounded[] {
  const [outer, length, inner] = [sizeOf(shape.slice(0, axis)), shape[axis], sizeOf(shape.slice(axis + 1))];
  const result: Bounded[] = [];
  for (let row = 0; row < outer; row++) {
    const columns = Array.from({ length: inner }, (_, column) =>
      change(...arrays.map((array) => Array.from({ length }, (__, i) => array[(row * length + i) * inner + column]))),
    );
    for (const i of columns[0].keys()) for (const line of columns) result.push(line[i]);
  }
  return result;
}

function sortLine(line: Elements, descending: boolean): { values: Bounded[]; positions: Bounded[] } {
  const order = [...line.keys()].toSorted((i, j) => (descending ? -1 : 1) * compare(line[i], line[j]));
  const values = order.map((i) => line[i]);
  const isFixed = values.every((value, i) => i === 0 || !maySwap(values[i - 1], value));
  if (isFixed) return { values, positions: order.map(exactly) };
  if (line.some(({ imaginary }) => imaginary)) return { values: order.map(open), positions: order.map(open) };
  // No real order statistic moves further than the element that moves most.
  const error = line.reduce((most, element) => Math.max(most, element.error), 0);
  return {
    values: values.map(({ value }) => ({ value, error: Number.isFinite(value) ? error : 0 })),
    positions: order.map(open),
  };
}

/** y[i] = factors[i] * y[i - 1] + terms[i], expanded into products that may be formed and added in any order. */
function recurrence(dtype: DType, factors: Elements, terms: Elements): Bounded[] {
  return terms.map((_, last) => {
    if (terms.length > 200) return open(0);
    const weights = [exactly(1), ...runningProducts(dtype, factors.slice(1, last + 1).toReversed())];
    const parts = weights.map((weight, back) => operate('mul', dtype, dtype, [weight, terms[last - back]]));
    const total = sum(dtype, parts);
    return Number.isFinite(total.value) && Number.isFinite(factors[0].value) ? total : open(total.value);
  });
}

function sumsByTarget(dtype: DType, targets: Elements, terms: Elements, bins: number): Bounded[] {
  const groups = Array.from({ length: bins }, (): Bounded[] => []);
  targets.forEach(({ value }, i) => groups[value]?.push(terms[i]));
  return groups.map((group) => sum(dtype, group));
}

function placeIn(sorted: Elements, needle: Bounded, side: string): Bounded {
  const before = sorted.filter((element) => compare(element, needle) < (side === 'left' ? 0 : 1)).length;
  return sorted.some((element) => maySwap(element, needle)) ? open(before) : exactly(before);
}

/** The elements of a `result` node, from those of its call's inputs. */
export function interpretCall(result: Node, inputs: readonly Elements[]): Bounded[] {
  const {
    dtype,
    shape,
    inputs: [call],
  } = result;
  const [name, , variant] = JSON.parse((primitiveOf(call) as Primitive).key) as string[];
  const settings = variant.split(' ');
  const along = (axis: number | string, change: (...lines: Elements[]) => Elements): Bounded[] =>
    mapLines(call.inputs[0].shape, Number(axis), inputs, change);

  switch (name) {
    case 'cumsum':
    case 'cumprod': {
      const [scan, mode, axis] = settings;
      if (scan === 'recurrence') return along(axis, (factors, terms) => recurrence(dtype, factors, terms));
      const [running, identity] = scan === 'sum' ? [runningSums, 0] : [runningProducts, 1];
      return along(axis, (line) =>
        mode === 'inclusive' ? running(dtype, line) : [exactly(identity), ...running(dtype, line.slice(0, -1))],
      );
    }
    case 'prod': {
      const whole = call.inputs[0].shape;
      const lines = Array.from({ length: sizeOf(shape) }, (): Bounded[] => []);
      inputs[0].forEach((element, offset) => {
        const places = whole.map((length, axis) => Math.floor(offset / sizeOf(whole.slice(axis + 1))) % length);
        lines[places.reduce((at, place, axis) => at * shape[axis] + (place % shape[axis]), 0)].push(element);
      });
      return lines.map((line) => runningProducts(dtype, line).at(-1) as Bounded);
    }
    // These calls only give a value a derivative of its own.
    case 'mean':
    case 'variance':
    case 'norm':
    case 'softmax':
    case 'logSoftmax':
    case 'logSumExp':
    case 'identity':
      return [...inputs[0]];
    case 'sort':
      return along(settings[0], (line) => sortLine(line, settings[1] === 'true').values);
    case 'argsort':
      return along(1, (line) => sortLine(line, settings[1] === 'true').positions);
    case 'topK': {
      const count = shape[Number(settings[0])];
      return along(settings[0], (line) => sortLine(line, settings[1] === 'true').positions.slice(0, count));
    }
    case 'scatterAdd':
    case 'bincount': {
      const [axis, [targets, given]] = [Number(settings[0]), inputs];
      const whole = shape.with(axis, targets.length);
      const terms = settings[1] === 'true' ? Array.from({ length: sizeOf(whole) }, () => given[0]) : given;
      return mapLines(whole, axis, [terms], (line) => sumsByTarget(dtype, targets, line, shape[axis]));
    }
    case 'searchSorted': {
      const length = inputs[0].length / shape[0];
      return inputs[1].map((needle, i) => {
        const start = Math.floor(i / shape[1]) * length;
        return placeIn(inputs[0].slice(start, start + length), needle, variant);
      });
    }
    default:
      throw new Error(`the reference interpreter does not know ${name}`);
  }
}
