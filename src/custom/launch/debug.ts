// Turns the record of the first index out of range into an error.
import { type StorageArray, isBool } from '../../core/dtype.ts';
import { ShapeError } from '../../core/errors.ts';
import { formatShape } from '../../core/shape.ts';
import { evaluateNow, verified } from '../../tensor/primitive.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import { fault } from '../language/tracing.ts';
import type { Invocation } from './body.ts';

function raiserFor({ traced, range, shapes }: Invocation): (record: StorageArray) => void {
  const { name } = traced.signature;
  return (record) => {
    if (!record[fault.found]) return;
    const { action, label, shape, indices, width } = traced.sites![record[fault.site]];
    const list = (first: number, count: number): string => formatShape([...record.subarray(first, first + count)]);
    const place = `${list(fault.index, indices)}${width > 1 ? `, in runs of ${width}` : ''}`;
    const extent = formatShape(typeof shape === 'number' ? shapes[shape] : shape);
    throw new ShapeError(
      `${name}: item ${list(fault.item, range.length)} ${action} ${label} at ${place}, outside its shape ${extent}`,
    );
  };
}

/** The outputs, which fail if the last of `results`, the record, holds a fault. */
export function checkedOutputs(invocation: Invocation, results: readonly Tensor[], variant: string): Tensor[] {
  const { name } = invocation.traced.signature;
  const sound = verified(name, results.at(-1)!, raiserFor(invocation), variant + JSON.stringify(invocation.shapes));
  const outputs = results.slice(0, -1).map((output) => sound.where(output, isBool(output.dtype) ? false : 0));
  evaluateNow(name, [sound, ...outputs]);
  return outputs;
}
