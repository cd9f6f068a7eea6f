// The inputs of every contestant: low + span * u, with u in [0, 1) a hash of the position and the input's number.
// u has 24 bits and span is a power of two, so only the sum rounds, and every language and device gets the same bits.
// An input may have a `ridge`, whose `height` is added to the flat slice from `start` to `stop` by `step`, such as a diagonal.

export const hash = { stride: 0x1234567, first: 0x2c1b3c6d, second: 0x297a2d39 };

export const sizeOf = (shape) => shape.reduce((size, length) => size * length, 1);

export function input(shape, low = -1, span = 2) {
  return { shape, low, span };
}

export function fraction(position, number) {
  const mixed = Math.imul(position + (number + 1) * hash.stride, hash.first);
  return (Math.imul(mixed ^ (mixed >>> 15), hash.second) >>> 8) / 2 ** 24;
}

export function hostInputs({ inputs, dtype }) {
  return inputs.map(({ shape, low, span, ridge }, number) => {
    const data = new (dtype === 'float64' ? Float64Array : Float32Array)(sizeOf(shape));
    for (let i = 0; i < data.length; i++) data[i] = low + span * fraction(i, number);
    if (ridge) for (let i = ridge.start; i < ridge.stop; i += ridge.step) data[i] += ridge.height;
    return data;
  });
}
