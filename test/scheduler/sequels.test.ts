// Loops so long that their later turns run with no timeline, against plain arrays. Something happens in each at a seeded turn.
import * as assert from 'uvu/assert';
import * as lf from '../../src/index.ts';
import { sequelBegunAt } from '../../src/runtime/pieces/sequel.ts';
import { testDevices } from '../support/backends.ts';
import { onEachBackend } from '../support/each-backend.ts';
import { seeded } from '../support/seeded.ts';
import { atMost, costOf, holds, range, withMethod } from './support.ts';

const width = 5;
const turns = 1500;
const integers = (values: readonly number[]): lf.Tensor => lf.tensor(Int32Array.from(values));

/** A recurrence of two levels in `int32`, which wraps. It reads a row, writes a row and leaves a sum in each turn. */
class Recurrence {
  rows = range(turns).map((turn) => range(width).map((i) => (turn * 31 + i * 7) % 101));
  factor = 3;
  model = { older: range(width), newer: range(width).map((i) => i * i), table: [] as number[], sums: [] as number[] };
  inputs = integers(this.rows.flat()).reshape([turns, width]);
  older = integers(this.model.older);
  newer = integers(this.model.newer);
  table = lf.zeros([turns, width], { dtype: 'int32' });
  sums: lf.Tensor[] = [];

  step(turn: number, changed: boolean): void {
    const { model, factor } = this;
    const mixed = this.newer.flip().mul(factor).sub(this.older);
    [this.older, this.newer] = [
      this.newer,
      changed ? mixed.bitXor(this.inputs.row(turn)) : mixed.add(this.inputs.row(turn)),
    ];
    this.table.at(turn).assign(this.newer);
    this.sums.push(this.newer.max());

    const next = model.older.map((old, i) => {
      const value = (Math.imul(model.newer[width - 1 - i], factor) - old) | 0;
      return changed ? value ^ this.rows[turn][i] : (value + this.rows[turn][i]) | 0;
    });
    [model.older, model.newer] = [model.newer, next];
    model.table.push(...next);
    model.sums.push(Math.max(...next));
  }

  async check(): Promise<void> {
    const { model } = this;
    await holds(this.newer, (i) => model.newer[i]);
    await holds(this.older, (i) => model.older[i]);
    await holds(this.table, (i) => model.table[i] ?? 0);
    await holds(lf.stack(this.sums), (i) => model.sums[i]);
  }
}

onEachBackend('sequels', ({ test, backend, software }) => {
  if (software) return;
  const { device } = testDevices.find((open) => open.backend === backend)!;
  const draw = seeded(7);
  const someTurn = (): number => 600 + Math.floor(600 * draw());

  const events: Record<string, (loop: Recurrence, kept: (() => Promise<void>)[]) => unknown> = {
    'nothing happens': () => {},
    'a number changes': (loop) => (loop.factor = -5),
    'all is read': (loop) => loop.check(),
    'the state is evaluated': (loop) => lf.evaluate(loop.newer),
    'the state is replaced': (loop) => (loop.newer = integers((loop.model.newer = [9, 8, 7, 6, 5]))),
    'the levels are exchanged': (loop) => {
      [loop.older, loop.newer] = [loop.newer, loop.older];
      [loop.model.older, loop.model.newer] = [loop.model.newer, loop.model.older];
    },
    'a recent result is disposed': (loop) => {
      loop.sums.splice(-3, 1)[0].dispose();
      loop.model.sums.splice(-3, 1);
    },
    'other work comes between': () =>
      holds(lf.arange(50, { dtype: 'int32' }).cumsum().astype('int32'), (i) => (i * (i + 1)) / 2),
    'snapshots are kept': ({ table, newer, model }, kept) => {
      const [clone, written, values] = [table.clone(), model.table.slice(), model.newer];
      kept.push(
        () => holds(clone, (i) => written[i] ?? 0),
        () => holds(newer, (i) => values[i]),
      );
    },
  };

  for (const [name, happen] of Object.entries(events)) {
    test(
      name,
      async () => {
        const [loop, at, kept] = [new Recurrence(), someTurn(), [] as (() => Promise<void>)[]];
        for (let turn = 0; turn < turns; turn++) {
          loop.step(turn, false);
          if (turn !== at) continue;
          assert.ok(sequelBegunAt() !== undefined, `no sequel in turn ${at}`);
          await happen(loop, kept);
        }
        await loop.check();
        for (const check of kept) await check();
      },
      'scatter',
    );
  }

  test(
    'an operator changes, and the nodes come in the same order',
    async () => {
      const [loop, at] = [new Recurrence(), someTurn()];
      for (let turn = 0; turn < turns; turn++) loop.step(turn, turn === at || turn > at + 150);
      await loop.check();
    },
    'scatter',
  );

  test('a second loop in the same turns is cut too', async () => {
    let [x, y] = [integers([1, 2]), integers([3, 4, 5])];
    const cost = await costOf(() => {
      for (let turn = 0; turn < 20_000; turn++) [x, y] = [x.flip().add(1), y.neg().add(2)];
    });
    assert.ok(cost.launches > 0);
    atMost((await costOf(() => holds(x, (i) => 20_001 + i))).launches, cost.launches / 3, 'launches left for x');
    atMost((await costOf(() => holds(y, (i) => 3 + i))).launches, cost.launches / 3, 'launches left for y');
  });

  test(
    'a launch that fails in one loses nothing',
    async () => {
      const [loop, injected] = [new Recurrence(), new lf.DeviceError('injected')];
      for (let turn = 0; turn < 700; turn++) loop.step(turn, false);
      let [x, count] = [integers([0, 1]), 0];
      while (count < 4000) [x, count] = [x.flip().add(1), count + 1];
      await withMethod(
        device,
        'launch',
        () => () => {
          throw injected;
        },
        () =>
          assert.throws(() => {
            while (count < 6000) [x, count] = [x.flip().add(1), count + 1];
          }, /injected/),
      );
      await holds(x, (i) => count + ((i + count) % 2));
      await loop.check();
    },
    'scatter',
  );

  test(
    'slices that grow',
    async () => {
      const length = 900;
      const [y, model] = [lf.ones([length], { dtype: 'int32' }), range(length).map(() => 1)];
      for (let k = 1; k < length; k++) {
        const top = y.slice(`:${k}`).max();
        y.at(`:${k}`).addAssign(y.slice(`:${k}`).flip().bitAnd(7));
        y.at(k).assign(top);
        const known = model.slice(0, k);
        known.forEach((value, i) => (model[i] = value + (known[k - 1 - i] & 7)));
        model[k] = Math.max(...known);
      }
      await holds(y, (i) => model[i]);
    },
    'scatter',
  );

  test(
    'sweeps down and up a table, one after another',
    async () => {
      const [rows, model] = [700, range(700).map((row) => range(width).map((i) => (row * i) % 13))];
      const table = integers(model.flat()).reshape([rows, width]).clone();
      const snapshots: [lf.Tensor, number[]][] = [];
      for (const sweep of range(4)) {
        for (let k = 1; k < rows; k++) {
          const [row, from] = sweep % 2 ? [rows - 1 - k, rows - k] : [k, k - 1];
          if (sweep % 2) table.at(row).subAssign(table.row(from).mul(3));
          else table.at(row).assign(table.row(from).bitXor(table.row(row)).add(k));
          model[row] = model[row].map(
            (old, i) => (sweep % 2 ? old - 3 * model[from][i] : (model[from][i] ^ old) + k) | 0,
          );
          if (k === 350) snapshots.push([table.clone(), model.flat()]);
        }
      }
      for (const [version, values] of [[table, model.flat()] as const, ...snapshots])
        await holds(version, (i) => values[i]);
    },
    'scatter',
  );

  test('the same turns go on in a traced function', async () => {
    const step = (x: lf.Tensor): lf.Tensor => x.flip().add(1);
    // One of the numbers of spare nodes puts the traced turns in step with the plain ones.
    for (const spare of range(6)) {
      const x = range(3000).reduce(step, integers([0, 1]));
      range(spare).forEach(() => lf.zeros([]));
      const y = lf.jit((start: lf.Tensor) => range(400).reduce(step, start))(integers([5, 6]));
      await holds(y.add(x), (i) => 3405 + 2 * i);
    }
  });

  test('floats have the bits of JavaScript', async () => {
    let [x, expected] = [lf.tensor([0.2, 0.3]), [0.2, 0.3]];
    for (let turn = 0; turn < 4000; turn++) {
      x = x.mul(lf.sub(1, x)).mul(3.9);
      expected = expected.map((value) => value * (1 - value) * 3.9);
    }
    await holds(x, (i) => expected[i]);
  });
});
