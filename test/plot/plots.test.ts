import { crc32, inflateSync } from 'node:zlib';
import { suite } from 'uvu';
import * as assert from 'uvu/assert';
import * as lf from '../support/float32.ts';

const { plot } = lf;
type Figure = lf.plot.Figure;

const textsOf = (figure: Figure): string[] =>
  Array.from(figure.toSvg().matchAll(/<text [^>]*>([^<]*)/g), ([, text]) => text);
const marksOf = (figure: Figure): string => /<g class="marks">.*?<\/g>/.exec(figure.toSvg())?.[0] ?? '';
const pathsOf = (figure: Figure): string[] => Array.from(marksOf(figure).matchAll(/ d="([^"]*)"/g), ([, path]) => path);
const verticesOf = (path: string): number[][] =>
  Array.from(path.matchAll(/[ML]([\d.-]+) ([\d.-]+)/g), ([, x, y]) => [Number(x), Number(y)]);

/** The heights of a histogram's bars, in units of the first. */
function barsOf(figure: Figure): number[] {
  const heights = Array.from(
    pathsOf(figure)[0].matchAll(/M\S+ (\d+)V([\d.]+)/g),
    ([, base, top]) => Number(base) - Number(top),
  );
  return heights.map((height) => Math.round((10 * height) / heights[0]) / 10);
}

/** The palette indices of the marks' image, decoded by zlib. */
function imageOf(figure: Figure): Uint8Array[] {
  const png = Buffer.from(/base64,([^"]*)/.exec(marksOf(figure))?.[1] ?? '', 'base64');
  const chunks: Record<string, Buffer> = {};
  for (let at = 8; at < png.length;) {
    const end = at + 8 + png.readUInt32BE(at);
    assert.is(png.readUInt32BE(end), crc32(png.subarray(at + 4, end)));
    chunks[png.toString('latin1', at + 4, at + 8)] = png.subarray(at + 8, end);
    at = end + 4;
  }
  const [width, height] = [chunks.IHDR.readUInt32BE(0), chunks.IHDR.readUInt32BE(4)];
  const lines = inflateSync(chunks.IDAT);
  assert.is(lines.length, (width + 1) * height);
  return Array.from({ length: height }, (_, row) => lines.subarray(row * (width + 1) + 1, (row + 1) * (width + 1)));
}

const test = suite('plots');

test('ticks are round, and whole on an axis of indices', () => {
  assert.is(textsOf(plot.line([0, 0.1, 0.3])).join(' '), '0 1 2 0.00 0.05 0.10 0.15 0.20 0.25 0.30');
  assert.is(textsOf(plot.line([1e-9, 1], { logY: true })).join(' '), '0 1 1e−8 1e−6 1e−4 1e−2 1');
  assert.ok(textsOf(plot.line([1.7e12, 1.7e12 + 100], [0, 1])).includes('+1.7e12'));
});

test('a logarithmic axis spaces powers evenly, and counts what it cannot show', () => {
  const figure = plot.line([1, 10, 100, 0, -1], { logY: true });
  const [[, a], [, b], [, c]] = verticesOf(pathsOf(figure)[0]);
  assert.ok(a > b && Math.abs(a - b - (b - c)) <= 0.2);
  assert.ok(textsOf(figure).includes('2 points left out: NaN, infinite or not above 0'));
});

test('NaN is a gap, and a point between gaps is a dot', () => {
  const [line, dots] = pathsOf(plot.line([1, 2, NaN, 3, Infinity, 4, 5]));
  assert.equal(line.match(/[ML]/g), ['M', 'L', 'M', 'L']);
  assert.is(verticesOf(dots).length, 1);
});

test('a range cuts the line where it leaves', () => {
  const [[x0, y0], [x1, y1]] = verticesOf(pathsOf(plot.line([-1, 3], [-1, 3], { xRange: [0, 2], yRange: [0, 1] }))[0]);
  const width = verticesOf(pathsOf(plot.line([0, 2], [0, 1], { xRange: [0, 2], yRange: [0, 1] }))[0])[1][0];
  assert.equal([x0, x1, y1], [0, width / 2, 0]);
  assert.ok(y0 > 300);
});

test('series come from columns, lists and records, with an x each if need be', () => {
  const expected = plot.line([0, 1], { a: [1, 3], b: [2, 4] }).toSvg();
  const labels = ['a', 'b'];
  assert.is(
    plot
      .line(
        [
          [1, 2],
          [3, 4],
        ],
        { labels },
      )
      .toSvg(),
    expected,
  );
  assert.is(plot.line([lf.tensor([1, 3]), Float64Array.of(2, 4)], { labels }).toSvg(), expected);
  assert.is(plot.line({ b: [0, 1], a: [0, 1] }, { a: [1, 3], b: [2, 4] }).toSvg(), expected);
  assert.is(plot.line([lf.tensor(1), lf.tensor(3)]).toSvg(), plot.line([1, 3]).toSvg());
  const lengths = pathsOf(plot.line({ b: [0, 1, 2], a: [0, 5] }, { a: [1, 3], b: [2, 4, 0] })).map(
    (path) => verticesOf(path).length,
  );
  assert.equal(lengths, [2, 3]);
});

test('empty, constant, tiny and huge data give finite drawings with distinct ticks', () => {
  const [most, least] = [Number.MAX_VALUE, Number.MIN_VALUE];
  const samples = [
    [],
    [NaN],
    [0],
    [5, 5],
    [-most, most],
    [most, most],
    [0, least],
    [least, least],
    [least, most],
    [1, 1 + 2 ** -52],
    [1e-20, 3e-20],
    [1e300, 1.0000001e300],
  ];
  for (const values of samples) {
    for (const log of [false, true]) {
      const options = { logX: log, logY: log };
      for (const figure of [
        plot.line(values, values, options),
        plot.scatter(values, values, { ...options, color: values }),
        plot.histogram(values, options),
        plot.histogram(values, { ...options, bins: 3, density: true }),
        plot.heatmap([values], { logColor: log }),
        plot.spy([values]),
      ]) {
        const tags =
          figure
            .toSvg()
            .replace(/base64,[^"]*/g, '')
            .match(/<[^>]*>/g)
            ?.join('') ?? '';
        assert.not.match(tags, /NaN|Infinity|undefined/, `${figure} of ${values}, log ${log}`);
      }
      const ticks = textsOf(plot.line(values, { logY: log, xRange: [100, 200] })).filter(
        (text) => !/^(1\d0|200)$|left out|no data/.test(text),
      );
      assert.ok(ticks.length >= 2 && new Set(ticks).size === ticks.length, `${values}, log ${log}: ${ticks}`);
    }
  }
  assert.ok(textsOf(plot.line([])).includes('no data'));
});

test('a million points make a small line that keeps its extremes', () => {
  const y = new Float32Array(1e6).map((_, i) => (i % 7) / 7);
  [y[123_457], y[765_431]] = [100, -100];
  const figure = plot.line(y, { yRange: [-100, 100], height: 400 });
  const vertices = verticesOf(pathsOf(figure)[0]);
  const width = vertices[vertices.length - 1][0];
  const [peak, trough] = [vertices.filter(([, down]) => down === 0), vertices.filter(([, down]) => down > 340)];
  assert.equal([peak.length, trough.length], [1, 1]);
  assert.ok(Math.abs(peak[0][0] - 0.123457 * width) < 0.1 && Math.abs(trough[0][0] - 0.765431 * width) < 0.1);
  assert.ok(figure.toSvg().length < 40_000);
});

test('a large cloud, and a line that doubles back, keep an outlier', () => {
  const [x, y] = [1, 2].map((seed) => lf.random.uniform([200_000], { seed }).data());
  [x[777], y[777]] = [10, 10];
  for (const draw of [plot.scatter, plot.line]) {
    const figure = draw(x, y, { xRange: [0, 10], yRange: [0, 10] });
    const [top] = imageOf(figure);
    assert.equal([top[0], top[top.length - 1] > 0], [0, true]);
    assert.ok(figure.toSvg().length < 30_000);
  }
});

test('a large heatmap keeps a lone peak and a lone trough, and leaves NaN blank', () => {
  const values = new Float32Array(1e6).fill(NaN, 900_000);
  [values[0], values[999]] = [1, -1];
  const matrix = lf.tensor(values, { shape: [1000, 1000] });
  const rows = imageOf(plot.heatmap(matrix));
  assert.equal([rows[0][0], rows[0][1], rows[0].at(-1), rows.at(-1)?.[0]], [255, 128, 1, 0]);
  assert.ok(imageOf(plot.heatmap(matrix, { pool: 'mean' }))[0][0] < 150);
});

test('a small heatmap runs through viridis and writes its values', () => {
  const figure = plot.heatmap([[0, 2.5]], { columnNames: ['left', 'right'] });
  assert.equal(marksOf(figure).match(/#\w{6}/g), ['#440154', '#fde725']);
  for (const text of ['left', 'right', '2.5']) assert.ok(textsOf(figure).includes(text));
});

test('bins hold their left edge, and the last its right, as in NumPy', () => {
  assert.equal(barsOf(plot.histogram([0, 1, 1, 2, 3, 3], { bins: 3 })), [1, 2, 3]);
  assert.equal(barsOf(plot.histogram([0, 1, 1, 2, 3, 9], { bins: [0, 1, 3], density: true })), [1, 2]);
  assert.equal(
    barsOf(
      plot.histogram([
        [1, 2],
        [2, 6],
      ]),
    ),
    [1, 2, 1],
  );
});

test('groups have a colour each and a legend', () => {
  const figure = plot.scatter([1, 2, 3, 4], [1, 2, 3, 4], { groups: [2, 0, 2, NaN], labels: ['a', 'b', 'c'] });
  const key = figure.toSvg().match(/(?<=r="4" fill=")#\w+/g) ?? [];
  assert.equal(marksOf(figure).match(/#\w{6}/g), [key[2], key[0], key[2]]);
  assert.ok(textsOf(figure).includes('1 point left out: NaN or infinite'));
});

test('spy marks the same places for sparse and dense, and a lone entry of a huge matrix', () => {
  const dense = [
    [0, 3],
    [NaN, 0],
  ];
  assert.equal(pathsOf(plot.spy(dense))[0].match(/M\d\.\d+ \d/g), ['M1.0625 0', 'M0.0625 1']);
  assert.is(plot.spy(lf.sparse.fromDense(dense)).toSvg(), plot.spy(dense).toSvg());
  assert.match(pathsOf(plot.spy(lf.sparse.fromTriplets([0], [0], [1], { shape: [1e6, 1e6] })))[0], /^M0 0h1v1h-1z$/);
});

test('every name stays text', () => {
  const name = '</text><b a="\'">&\u0001\ud800';
  const texts = { title: name, xLabel: name, yLabel: name };
  for (const figure of [
    plot.line([1], { [name]: [1] }, texts),
    plot.scatter([1], [1], { ...texts, color: [1], colorLabel: name }),
    plot.histogram([1], { ...texts, labels: [name.repeat(20)] }),
    plot.heatmap([[1]], { ...texts, rowNames: [name], columnNames: [name] }),
  ]) {
    for (const markup of [figure.toSvg(), figure.toHtml()]) {
      assert.match(markup, '&#60;/text&#62;&#60;b a=&#34;&#39;&#34;&#62;&#38;\ufffd\ufffd');
      for (const part of ['<b', '\u0001', '\ud800']) assert.not.ok(markup.includes(part));
    }
  }
});

test('bad input names the plot, the fault and the way out', () => {
  const cases: [() => unknown, RegExp][] = [
    [() => plot.line([1, 2], [1]), /plot.line: x has 2 values and y has 1/],
    [() => plot.line({ a: [1] }, { b: [1] }), /x has no series "b"/],
    [() => plot.line([1], { tittle: 'a' } as never), /no option "tittle"/],
    [() => plot.line([1], { width: 5 }), /width is a number of pixels/],
    [() => plot.line([1], { logY: true, yRange: [0, 1] }), /yRange must lie above 0/],
    [() => plot.line([1], { labels: [] }), /0 labels for 1 series/],
    [() => plot.line(lf.complex([1]) as never), /real values/],
    [() => plot.scatter([1], [1], { groups: [0], color: [1] }), /only one thing/],
    [() => plot.histogram([1], { bins: [2, 1] }), /rising edges/],
    [() => plot.heatmap([1]), /takes a matrix, not \[1\]/],
    [() => plot.heatmap([[1]], { rowNames: [] }), /0 rowNames do not fit/],
    [() => plot.spy([[1]]).toSvg({ theme: 'blue' as never }), /theme is/],
    [() => lf.jit((x: lf.Tensor) => (plot.line(x), x))(lf.ones([2])), /plot.line: inside jit/],
  ];
  for (const [work, message] of cases)
    assert.throws(
      work,
      (error: Error) => error instanceof lf.LinfuseError && message.test(error.message),
      String(message),
    );
});

test("a table's dates, and any numbers with dateX or dateY, are labelled as dates", () => {
  const column = (...dates: string[]): lf.Tensor => lf.parseCsv(`t\n${dates.join('\n')}`).column('t');
  const labelsOf = (figure: Figure): string =>
    textsOf(figure)
      .filter((text) => /\d[-:]\d|^\d{4}$/.test(text))
      .join(' ');
  const along = (...dates: string[]): string => labelsOf(plot.line(column(...dates), [0, 1], { width: 420 }));
  assert.is(along('2019-06-01', '2023-06-01'), '2020 2021 2022 2023');
  assert.is(along('2024-01-15', '2024-05-15'), '2024-02 2024-03 2024-04 2024-05');
  assert.is(along('2024-02-27T12:00', '2024-03-02T12:00'), '2024-02-28 2024-02-29 2024-03-01 2024-03-02');
  assert.is(along('2024-01-01T21:30', '2024-01-02T01:30'), '22:00 23:00 2024-01-02 01:00');
  assert.is(along('2024-01-01T09:30', '2024-01-01T12:30'), '10:00 11:00 12:00 2024-01-01');
  const years = column('2019-06-01', '2023-06-01');
  assert.match(labelsOf(plot.scatter([0, 1], years)), '2021');
  assert.match(labelsOf(plot.line(years.add(1), [0, 1], { dateX: true })), '2021');
  assert.is(labelsOf(plot.line(years, [0, 1], { dateX: false })), '');
  assert.match(labelsOf(plot.scatter(column('2024-03-05'), [1])), '2024-03-05');
  const months = plot.histogram(column('2024-01-05', '2024-02-01', '2024-02-29', '2024-04-01'));
  assert.equal(barsOf(months), [1, 2, 1]);
  assert.throws(() => plot.line(years, [0, 1], { dateX: true, logX: true }), /cannot be logarithmic/);
});

test('every real type is drawn by its values', () => {
  const values = [[0, 3], [100, 7]]; // prettier-ignore
  const drawn = (dtype: lf.DType): string[] => {
    const x = lf.tensor(values, { dtype });
    const history = plot.line([x.max(), x.min()]);
    return [plot.line(x), plot.histogram(x), plot.heatmap(x), plot.spy(x), history].map((figure) => figure.toSvg());
  };
  for (const dtype of ['int8', 'uint16', 'int64', 'uint64', 'float16', 'bfloat16'] as const) {
    assert.equal(drawn(dtype), drawn('float64'), dtype);
  }
  const close = [2 ** 30, 2 ** 30 + 1].map((value) => lf.tensor(value, { dtype: 'int32' }));
  assert.is(plot.line(close).toSvg(), plot.line([2 ** 30, 2 ** 30 + 1]).toSvg());
});

test.run();
