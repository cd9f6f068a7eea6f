// A tensor in a notebook. Only the elements that are shown are computed and fetched.
import type { MimeBundle, Output } from '../../core/display/hosts.ts';
import { escapeText } from '../../core/display/markup.ts';
import { arrayBlock, arrayHtml, tableIndices } from '../../core/display/table.ts';
import { type Scalar, scalarsOf } from '../../core/elements.ts';
import { messageOf } from '../../core/errors.ts';
import { describeArray, formatArray, shownIndices } from '../../core/format.ts';
import { type Node, release, retain } from '../../expr/node.ts';
import { fetchToHost, isReadable, read } from '../../runtime/index.ts';
import { type Handle, nodeOf } from '../operands/handle.ts';
import { type Shown, edgesOf, positionsOf, readRuns } from './printing.ts';
import { checkHasValue } from './reading.ts';

/** The shown elements of a tensor. Its source, which an empty tensor lacks, must be released. */
interface Sample {
  readonly source?: Node;
  read(): Scalar[];
}

function sampleOf(node: Node, shown: Shown): Sample {
  if (node.size === 0) return { read: () => [] };
  const source = retain(node.value && isReadable(node) ? node : edgesOf(node, shown));
  return { source, read: () => (source === node ? readRuns(node, shown) : scalarsOf(node.dtype, read(source))) };
}

export function toHtml(x: Handle): string {
  const node = checkHasValue('toHtml', nodeOf('toHtml', x));
  const sample = sampleOf(node, tableIndices(node.shape));
  try {
    return arrayHtml(node.shape, node.dtype, sample.read());
  } finally {
    if (sample.source) release(sample.source);
  }
}

/** The table and the text show different edges of an axis, of which one always holds the other. Both come from one fetch. */
function fetchBundle(node: Node): Output {
  const { shape, dtype, size } = node;
  const [inTable, inText] = size === 0 ? [[], []] : [tableIndices(shape), shownIndices(shape)];
  const fetched = inTable.map((indices, axis) => (indices.length > inText[axis].length ? indices : inText[axis]));
  const sample = sampleOf(node, fetched);
  const bundle = (): MimeBundle => {
    const values = sample.read();
    const pick = (shown: Shown): Scalar[] => {
      const places = shown.map((indices, axis) => indices.map((index) => fetched[axis].indexOf(index)));
      const lengths = fetched.map(({ length }) => length);
      return positionsOf(lengths, places).map((position) => values[position]);
    };
    return {
      'text/plain': formatArray(shape, dtype, pick(inText)),
      'text/html': arrayHtml(shape, dtype, pick(inTable)),
    };
  };
  const { source } = sample;
  if (!source) return bundle();
  try {
    if (isReadable(source)) return bundle();
    return fetchToHost([retain(source)])
      .then(bundle)
      .finally(() => release(source));
  } finally {
    release(source);
  }
}

export function toOutput(x: Handle): Output {
  const { shape, dtype } = x.node;
  const failure = (thrown: unknown): MimeBundle => ({
    'text/plain': describeArray(shape, dtype, `<${messageOf(thrown)}>`),
    'text/html': arrayBlock(shape, dtype, `<div>${escapeText(messageOf(thrown))}</div>`),
  });
  try {
    const output = fetchBundle(checkHasValue('display', nodeOf('display', x)));
    return output instanceof Promise ? output.catch(failure) : output;
  } catch (thrown) {
    return failure(thrown);
  }
}
