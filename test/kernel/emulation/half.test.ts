import { test } from 'uvu';
import type { HalfType } from '../../../src/core/dtype.ts';
import * as half from '../../../src/kernel/emulation/half.ts';
import { testDevices } from '../../support/backends.ts';
import { type Check, check, emulatedFloat64, float32, uint32, verify } from './lanewise.ts';
import { rowsOf } from './operands.ts';

const operations = { ...half };
const layouts = { float16: { fraction: 10, bias: 15 }, bfloat16: { fraction: 7, bias: 127 } };

/** Every `step`th half, with each end of a binade, and the floats at and beside the midpoints between halves. */
function checksOf(dtype: HalfType, step: number): Check[] {
  const { fraction, bias } = layouts[dtype];
  const [unit, infinity] = [2 ** fraction, (2 * bias + 1) << fraction];
  const finiteValue = (bits: number): number =>
    (bits < unit ? 2 * bits : unit + (bits % unit)) * 2 ** ((bits >> fraction) - bias - fraction);
  const valueOf = (bits: number): number => {
    if (bits >= 0x8000) return -valueOf(bits - 0x8000);
    return bits < infinity ? finiteValue(bits) : bits === infinity ? Infinity : NaN;
  };
  const patterns = Array.from({ length: 2 ** 16 }, (_, bits) => bits).filter(
    (bits) => bits % step === 0 || (bits + 1) % unit < 3,
  );

  /** Pairs of a float and its nearest half. `nudge` is the distance from a midpoint to a float beside it. */
  const roundings = (nudge: (middle: number) => number, extremes: [number, number][]): [number, number][] =>
    patterns
      .filter((bits) => bits < infinity)
      .flatMap((bits): [number, number][] => {
        const [below, above] = [valueOf(bits), valueOf(bits + 1)];
        const middle = (below + finiteValue(bits + 1)) / 2;
        return [
          [below, below],
          [middle - nudge(middle), below],
          [middle, bits % 2 ? above : below],
          [middle + nudge(middle), above],
        ];
      })
      .concat(extremes, [
        [Infinity, Infinity],
        [NaN, NaN],
        [2 ** -149, 0],
        [3.4e38, Infinity],
      ])
      .flatMap(([x, nearest]): [number, number][] => [
        [x, nearest],
        [-x, -nearest],
      ]);
  const ulp = (x: number, precision: number): number => 2 ** (Math.floor(Math.log2(x)) + 1 - precision);
  const singles = roundings((x) => Math.max(ulp(x, 24), 2 ** -149), []);
  const doubles = roundings(
    (x) => ulp(x, 53),
    [
      [5e-324, 0],
      [1e-100, 0],
      [1e39, Infinity],
      [Number.MAX_VALUE, Infinity],
    ],
  );
  const [singleRows, doubleRows] = [singles, doubles].map((cases) => rowsOf(cases.map(([x]) => x)));
  const bits: typeof uint32 = { ...uint32, get: (view, offset) => valueOf(uint32.get(view, offset)) };
  // The NaNs that a carry or a lost low bit would turn into something else.
  const nans = rowsOf([0x7f800001, 0x7fffffff, 0xff800001, 0xffffffff]);

  return [
    check('decode', {
      takes: [uint32],
      gives: float32,
      rows: rowsOf(patterns),
      compute: (x) => half.decode(x, dtype),
      expected: ([x]) => valueOf(x),
    }),
    ...(
      [
        ['encode', bits],
        ['round', float32],
      ] as const
    ).flatMap(([name, gives]) => [
      check(name, {
        takes: [float32],
        gives,
        rows: singleRows,
        compute: (x) => operations[name](x, dtype),
        expected: (_, row) => singles[row][1],
      }),
      check(`${name} of bits`, {
        takes: [uint32],
        gives,
        rows: nans,
        compute: (x) => operations[name](x.bitcast('float32'), dtype),
        expected: () => NaN,
      }),
    ]),
    check('encodeFloat64', {
      takes: [emulatedFloat64],
      gives: bits,
      rows: doubleRows,
      compute: (x) => half.encodeFloat64(x, dtype),
      expected: (_, row) => doubles[row][1],
    }),
  ];
}

for (const { backend, device } of testDevices) {
  for (const dtype of ['float16', 'bfloat16'] as const) {
    test(`${dtype} converts exactly and rounds to even on ${backend}`, () =>
      verify(device, checksOf(dtype, backend === 'cpu' ? 1 : 37)));
  }
}

test.run();
