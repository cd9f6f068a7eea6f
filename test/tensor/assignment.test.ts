import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { counting, float64, holds, int32, refuses, suiteOnCpu, uint32 } from './on-cpu.ts';

const test = suiteOnCpu('assignment');
const { DTypeError, LinfuseError, ShapeError } = lf;

test('nothing that a user holds is shared with a tensor', () => {
  const data = Float32Array.of(1, 2);
  const shape = [2];
  const x = lf.tensor(data, { shape });
  data[0] = shape[0] = 9;
  x.data()[1] = 9;
  (x.shape as number[]).push(9);
  holds(x, [1, 2]);
  assert.equal(x.shape, [2]);
});

test('expressions, views and clones keep the values they were built from', () => {
  const x = lf.tensor([1, 2]);
  const [doubled, first, snapshot] = [x.mul(2), x.slice(0), x.clone()];
  x.at(0).assign(10);
  x.addAssign(x.flip());
  holds(x, [12, 12]);
  holds(doubled, [2, 4]);
  holds(first, 1);
  holds(snapshot.mulAssign(3), [3, 6]);
  holds(x, [12, 12]);
});

test('an assignment keeps the shape and the type, or changes nothing', () => {
  holds(lf.zeros([2]).assign(int32(3)), [3, 3], 'float32');
  holds(
    float64([8, 4])
      .divAssign([[2, 4]])
      .subAssign(1),
    [3, 0],
    'float64',
  );
  const x = int32([1, 2]);
  refuses(() => x.assign(0.5), DTypeError, /^assign: 0.5 would be narrowed to int32/);
  refuses(() => x.mulAssign(lf.ones([2])), DTypeError, /^mulAssign: .*float32.*int32/);
  refuses(() => x.addAssign(uint32(2 ** 31)), DTypeError, /^addAssign: 2147483648 does not fit in int32/);
  refuses(() => x.divAssign(2), DTypeError, /^divAssign: .*floorDiv/);
  const single = lf.ones([1], { dtype: 'float32' });
  holds(single.addAssign(float64(2 ** -24 + 2 ** -50)), [1 + 2 ** -23], 'float32');
  holds(single.assign(float64(0.1)), [Math.fround(0.1)], 'float32');
  refuses(() => x.addAssign([[1], [2]]), ShapeError, /^addAssign: \[2, 1\] does not broadcast to \[2\]/);
  refuses(() => x.at('1:').assign([1, 2]), ShapeError, /^assign: \[2\] does not broadcast to \[1\]/);
  refuses(() => x.at([true, false]).assign([1, 2, 3]), ShapeError, /^assign: \[3\] does not broadcast to \[1\]/);
  holds(x, [1, 2]);
});

test('a view refuses assignment, and its clone does not', () => {
  const x = counting(2, 2);
  for (const view of [x.slice(':'), x.row(0), x.col(0), x.diagonal(), x.T, x.reshape([4]), x.flip(), x.take([0])]) {
    refuses(() => view.assign(0), LinfuseError, /^assign: .*x\.at\(.*clone\(\)/);
    refuses(() => view.at(0), LinfuseError, /^at: .*view/);
    assert.is(view.clone().assign(0).sum().item(), 0);
  }
  holds(x.flatten(), [0, 1, 2, 3]);
});

test('a part is chosen by slices', () => {
  holds(counting(5).at('::-2').assign([7, 8, 9]), [9, 1, 8, 3, 7]);
  holds(counting(2, 2).at(':', 1).mulAssign(10).flatten(), [0, 10, 2, 30]);
  holds(counting(3).at('2:1').assign(5), [0, 1, 2]);
  const x = counting(4);
  holds(x.at('1:').addAssign(x.slice(':-1')), [0, 1, 3, 5]);
});

test('a part is chosen by indices, of which the last wins and those out of range may be dropped', () => {
  holds(counting(3).at([0, -1, 0]).assign([7, 8, 9]), [9, 1, 8]);
  holds(counting(3).at([1, 1]).addAssign([10, 20]), [0, 21, 2]);
  holds(
    counting(3)
      .at(int32([5, 1, -4]), { mode: 'drop' })
      .assign(9),
    [0, 9, 2],
  );
  holds(counting(2, 3).at(':', [2, 0]).assign([8, 9]).flatten(), [9, 1, 8, 9, 4, 8]);
  holds(counting(2, 3).at([0, 1], [-1, 0]).subAssign([10, 20]).flatten(), [0, 1, -8, -17, 4, 5]);
  holds(
    counting(2, 3)
      .at(int32([0, 1]), int32([3, 1]), { mode: 'drop' })
      .assign(9)
      .flatten(),
    [0, 1, 2, 3, 9, 5],
  );
});

test('indices with a slice between them come first in the value, as in NumPy', () => {
  const x = lf.zeros([1, 2, 3]);
  x.at(0, ':', [2, 0, 1]).assign(counting(3, 2));
  holds(x.flatten(), [2, 4, 0, 3, 5, 1]);
});

test('a mask takes a value that broadcasts, one of the whole shape, or one for each true entry', () => {
  const odd = counting(2, 2).mod(2).eq(1);
  holds(counting(2, 2).at(odd).addAssign(10).flatten(), [0, 11, 2, 13]);
  holds(counting(2, 2).at(odd).assign(counting(2, 2).neg()).flatten(), [0, -1, 2, -3]);
  holds(counting(2, 2).at(odd).assign([7, 8]).flatten(), [0, 7, 2, 8]);
  holds(counting(2, 2).at([false, true]).assign([7, 8]).flatten(), [0, 1, 7, 8]);
  holds(
    counting(2, 2)
      .at(':', [false, true])
      .assign([[7], [8]])
      .flatten(),
    [0, 7, 2, 8],
  );
  holds(counting(2).at([false, false]).assign([]), [0, 1]);
});

test.run();
