import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';
import { onEachBackend } from '../support/each-backend.ts';

const range = (count) => [...Array(count).keys()];
const whole = (shape) =>
  lf.tensor(
    range(shape.reduce((a, b) => a * b)).map((i) => ((i * i * 7) % 11) - 8),
    { shape },
  );

/** For each window of an image, its elements, with undefined in the padding. */
function windowsOf(image, [height, width], [down, across], padding) {
  const count = (side, size, step) => range(Math.floor((side + 2 * padding - size) / step) + 1);
  return count(image.length, height, down).map((i) =>
    count(image[0].length, width, across).map((j) =>
      range(height).flatMap((u) => range(width).map((v) => image[i * down + u - padding]?.[j * across + v - padding])),
    ),
  );
}
const total = (values) => values.reduce((sum, value) => sum + (value ?? 0), 0);

onEachBackend('networks', ({ test }) => {
  const [images, filters] = [whole([2, 3, 7, 6]), whole([4, 3, 3, 2])];
  const pixels = images.toArray<number[][][][]>();

  for (const [stride, padding] of [
    [[2, 1], 1],
    [[3, 2], 0],
  ] as const) {
    test(`conv2d and pooling with stride ${stride} and padding ${padding}`, async () => {
      const windows = pixels.map((image) => image.map((plane) => windowsOf(plane, [3, 2], stride, padding)));
      const convolved = windows.map((planes) =>
        filters
          .toArray<number[][][][]>()
          .map((filter) =>
            planes[0].map((row, i) =>
              row.map((_, j) =>
                total(filter.flatMap((taps, c) => taps.flat().map((tap, t) => tap * (planes[c][i][j][t] ?? 0)))),
              ),
            ),
          ),
      );
      const pooled = (reduce) => windows.map((planes) => planes.map((rows) => rows.map((row) => row.map(reduce))));
      const options = { stride, padding };
      const found = [
        lf.conv2d(images, filters, options),
        lf.maxPool2d(images, [3, 2], options),
        lf.avgPool2d(images, [3, 2], options).mul(6).round(),
      ];
      await lf.toHost(found);
      const wanted = [
        convolved,
        pooled((values) => Math.max(...values.filter((value) => value !== undefined))),
        pooled(total),
      ];
      assert.is(JSON.stringify(found), JSON.stringify(wanted));
    });
  }

  test('shapes that do not fit are refused', () => {
    assert.throws(() => lf.conv2d(images, whole([1, 2, 1, 1])), /3 channels against 2/);
    assert.throws(() => lf.maxPool2d(images, 8), /does not fit images of \[7, 6\]/);
    assert.throws(() => lf.avgPool2d(images, 2, { stride: 0 }), /stride is a whole number from 1 up/);
    assert.equal(lf.conv2d(lf.zeros([0, 3, 7, 6]), filters).shape, [0, 4, 5, 5]);
  });
});
