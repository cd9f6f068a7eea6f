// One workload on one device. It goes past the choice of device, so that other work in the process is not disturbed.
import type { Device } from '../backends/device.ts';
import { type FloatType, type StorageArray, createStorage } from '../core/dtype.ts';
import { DeviceError } from '../core/errors.ts';
import { sizeOf } from '../core/shape.ts';
import { currentUserRows, setUserRows } from '../database/lookup.ts';
import type { DatabaseRow } from '../database/row.ts';
import { postOrder } from '../expr/walk.ts';
import { executeNow } from '../runtime/execution/execute.ts';
import { capture, numberOf } from '../runtime/structures/capture.ts';
import type { Structure } from '../runtime/structures/structure.ts';
import { valueOf } from '../runtime/evaluate.ts';
import { bufferNode } from '../runtime/index.ts';
import type { Copy, Stored } from '../runtime/memory/stored.ts';
import { readPart } from '../runtime/memory/transfer.ts';
import type { Plan } from '../scheduler/plan.ts';
import { configure } from '../scheduler/settings.ts';
import { nodeOf } from '../tensor/operands/handle.ts';
import { scope } from '../tensor/scope.ts';
import { Tensor } from '../tensor/tensor.ts';
import type { Workload } from './workloads.ts';

/** Long enough to drown the clock's grain and one wait for the device. */
const batchMilliseconds = 4;
const windowLength = 48;

/** Integers from -3 to 3 but 0. Their period is prime, so no stride keeps step with it, and sums to almost nothing. */
function sampleData(dtype: FloatType, size: number, seed: number): StorageArray {
  const period = 8191;
  const data = createStorage(dtype, size);
  let state = seed + 1;
  for (let i = 0; i < Math.min(size, period); i++) {
    state = (state * 48271) % 2147483647;
    data[i] = i < period / 2 ? [-3, -2, -1, 1, 2, 3][state % 6] : -data[period - 1 - i];
  }
  for (let filled = period; filled < size; filled *= 2) data.copyWithin(filled, 0, filled);
  return data;
}

/** The same text for two plans that launch the same. */
export function signatureOf({ steps }: Plan): string {
  const launches = steps.flatMap((step) => step.launches);
  return JSON.stringify(launches.map((launch) => [launch.key, launch.scalars, 'groups' in launch && launch.groups]));
}

/** Every result is multiplied by this, and each check changes it, so that no right answer is left over in a buffer. */
let factor = 1;
/** Stands for that factor in the expression. */
const placeholder = 0.375;

/** A workload's expression, ready to plan. */
interface Expression {
  readonly structure: Structure;
  readonly numbers: readonly number[];
  /** Each has a hold that must be released. */
  readonly inputs: readonly Stored[];
  readonly size: number;
}

function expressionOf({ shapes, build }: Workload, dtype: FloatType, data: readonly StorageArray[]): Expression {
  const operands = shapes.map((shape, i) => new Tensor(bufferNode({ shape, dtype, data: data[i] })));
  const result = scope(() => build(...operands).mul(placeholder));
  const root = nodeOf('tune', result);
  const { structure, arrays, numbers } = capture({ order: postOrder([root]), roots: [root], exposed: false });
  const inputs = arrays.map(valueOf);
  for (const input of inputs) input.retain();
  const expression = { structure, numbers: numbers.map(numberOf), inputs, size: root.size };
  for (const tensor of [result, ...operands]) tensor.dispose();
  return expression;
}

export class Bench {
  readonly workload: Workload;
  private readonly device: Device;
  private readonly expression: Expression;
  /** Stretches of the result, from its first element to its last. */
  private readonly windows: readonly { start: number; expected: readonly number[] }[];
  private batch = 1;

  constructor(workload: Workload, device: Device, dtype: FloatType) {
    const { shapes } = workload;
    const data = shapes.map((shape, i) => sampleData(dtype, sizeOf(shape), i));
    this.expression = expressionOf(workload, dtype, data);
    const { size } = this.expression;
    const length = Math.min(size, windowLength);
    const starts = new Set([0, 0.17, 0.382, 0.618, 0.85, 1].map((place) => Math.floor(place * (size - length))));
    this.workload = workload;
    this.device = device;
    this.windows = [...starts].map((start) => ({
      start,
      expected: Array.from({ length }, (_, i) => workload.expected(start + i, ...data)),
    }));
  }

  /** The generated kernels that `row` leads to. The row and the setting are gone again before anyone can see them. */
  plan(row: DatabaseRow): Plan {
    const rows = currentUserRows();
    const { libraries } = configure();
    setUserRows([row, ...rows]);
    configure({ libraries: false });
    try {
      const plan = this.expression.structure.planFor(this.device);
      const fallback = plan.steps.find((step) => step.fallback)?.fallback;
      if (fallback) throw new DeviceError(fallback);
      return plan;
    } finally {
      configure({ libraries });
      setUserRows(rows);
    }
  }

  /** Compiles and runs a plan, and throws unless its result is right. */
  async check(plan: Plan): Promise<void> {
    const used = (factor = (factor % 61) + 1);
    const output = this.run(plan, used);
    try {
      const { name, tolerance = 2 ** -23 } = this.workload;
      for (const { start, expected } of this.windows) {
        const values = await this.read(output, start, expected.length);
        const i = expected.findIndex(
          (value, j) => !(Math.abs(values[j] - value * used) <= Math.abs(value * used) * tolerance),
        );
        if (i < 0) continue;
        throw new DeviceError(
          `wrong result: element ${start + i} of ${name} is ${values[i] / used}, not ${expected[i]}`,
        );
      }
    } finally {
      output.release();
    }
  }

  /** Finds how many runs make a batch, and gives the milliseconds of one. */
  async calibrate(plan: Plan): Promise<number> {
    for (;;) {
      const first = await this.time(plan);
      const each = first > 10 * batchMilliseconds ? first : Math.min(first, await this.time(plan));
      if (each * this.batch > batchMilliseconds * 0.6 || this.batch === 512) return each;
      this.batch = Math.min(512, Math.ceil(batchMilliseconds / each));
    }
  }

  /** The milliseconds of one run, from a batch. Each result is freed at once, so that none has to be swept up. */
  async time(plan: Plan): Promise<number> {
    await this.device.synchronize();
    const start = performance.now();
    for (let i = 0; i < this.batch; i++) this.run(plan, 0.5).release();
    await this.device.synchronize();
    return Math.max(performance.now() - start, 1e-3) / this.batch;
  }

  /** What one call of `time` takes, if a run takes `milliseconds`. */
  costOf(milliseconds: number): number {
    return milliseconds * this.batch;
  }

  dispose(): void {
    for (const input of this.expression.inputs) input.release();
  }

  private run(plan: Plan, multiplier: number): Stored {
    const numbers = this.expression.numbers.map((number) => (number === placeholder ? multiplier : number));
    return executeNow({ plan, inputs: this.expression.inputs, numbers })[0];
  }

  private async read(output: Stored, start: number, count: number): Promise<StorageArray> {
    if (output.readable) return readPart(output, start, count);
    const values = createStorage(output.dtype, count);
    await this.device.download((output.copyOn(this.device) as Copy).buffer, values, start * values.BYTES_PER_ELEMENT);
    return values;
  }
}
