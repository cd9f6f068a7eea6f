// A tensor in a notebook. Only the elements that are shown are computed and fetched.
import type { MimeBundle, Output } from '../../core/display/hosts.ts';
import { escapeText } from '../../core/display/markup.ts';
import { arrayBlock, arrayHtml, tableIndices } from '../../core/display/table.ts';
import { type Exact, exactValuesOf } from '../../core/elements.ts';
import { messageOf } from '../../core/errors.ts';
import { describeArray, formatArray, shownIndices } from '../../core/format.ts';
import { type Node, release, retain } from '../../expr/node.ts';
import { evaluate, fetchToHost, isReadable, read } from '../../scheduler/index.ts';
import { type Handle, nodeOf } from '../operands/handle.ts';
import { type Shown, edgesOf, positionsOf, readRuns } from './printing.ts';
import { checkHasValue } from './reading.ts';

/** The shown elements of a real tensor, or of both parts of a complex one. Its sources must be released. */
interface Sample {
  readonly sources: readonly Node[];
  read(): Exact[][];
}

function sampleOf(nodes: readonly Node[], shown: Shown): Sample {
  if (nodes[0].size === 0) return { sources: [], read: () => nodes.map(() => []) };
  const sources = nodes.map((node) => retain(node.value && isReadable(node) ? node : edgesOf(node, shown)));
  return {
    sources,
    read: () =>
      sources.map((source, i) =>
        source === nodes[i] ? readRuns(source, shown) : Array.from(exactValuesOf(source.dtype, read(source))),
      ),
  };
}

function nodesOf(operation: string, parts: readonly Handle[]): Node[] {
  return parts.map((x) => checkHasValue(operation, nodeOf(operation, x)));
}

export function toHtml(...parts: Handle[]): string {
  const nodes = nodesOf('toHtml', parts);
  const { shape, dtype } = nodes[0];
  const sample = sampleOf(nodes, tableIndices(shape));
  try {
    evaluate(sample.sources);
    const [real, imaginary] = sample.read();
    return arrayHtml(shape, dtype, real, imaginary);
  } finally {
    sample.sources.forEach(release);
  }
}

/** The table and the text show different edges of an axis, of which one always holds the other. Both come from one fetch. */
function fetchBundle(nodes: readonly Node[]): Output {
  const { shape, dtype, size } = nodes[0];
  const [inTable, inText] = size === 0 ? [[], []] : [tableIndices(shape), shownIndices(shape)];
  const fetched = inTable.map((indices, axis) => (indices.length > inText[axis].length ? indices : inText[axis]));
  const sample = sampleOf(nodes, fetched);
  const bundle = (): MimeBundle => {
    const parts = sample.read();
    const pick = (shown: Shown): Exact[][] => {
      const places = shown.map((indices, axis) => indices.map((index) => fetched[axis].indexOf(index)));
      const positions = positionsOf(
        fetched.map(({ length }) => length),
        places,
      );
      return parts.map((values) => positions.map((position) => values[position]));
    };
    const [text, table] = [pick(inText), pick(inTable)];
    return {
      'text/plain': formatArray(shape, dtype, text[0], text[1]),
      'text/html': arrayHtml(shape, dtype, table[0], table[1]),
    };
  };
  const { sources } = sample;
  try {
    if (evaluate(sources) && sources.every(isReadable)) return bundle();
    sources.forEach(retain);
    return fetchToHost(sources)
      .then(bundle)
      .finally(() => sources.forEach(release));
  } finally {
    sources.forEach(release);
  }
}

export function toOutput(...parts: Handle[]): Output {
  const { shape, dtype } = parts[0].node;
  const isComplex = parts.length > 1;
  const failure = (thrown: unknown): MimeBundle => ({
    'text/plain': describeArray(shape, dtype, `<${messageOf(thrown)}>`, isComplex ? 'complex' : 'tensor'),
    'text/html': arrayBlock(shape, dtype, isComplex, `<div>${escapeText(messageOf(thrown))}</div>`),
  });
  try {
    const output = fetchBundle(nodesOf('display', parts));
    return output instanceof Promise ? output.catch(failure) : output;
  } catch (thrown) {
    return failure(thrown);
  }
}
