// The arguments and the cost of einsum, kron, cross and convolve. Their values are in the conformance suite.
import * as assert from 'uvu/assert';
import { postOrder } from '../../src/expr/walk.ts';
import * as lf from '../support/float32.ts';
import { seeded } from '../support/seeded.ts';
import { counting, holds, refuses, suiteOnCpu, wrong } from './on-cpu.ts';

const test = suiteOnCpu('products');
const { LinfuseError, ParseError, ShapeError } = lf;

const stored = (...shape: number[]): lf.Tensor =>
  lf.tensor(new Float32Array(shape.reduce((a, b) => a * b, 1)), { shape });
const outputsOf = (x: lf.Tensor): string[] =>
  lf.explain(x).kernels.flatMap(({ outputs }) => outputs.map((output) => output.replace(/(, 1)+]/, ']')));

test('bad subscripts are refused with their place', () => {
  const m = counting(2, 2);
  const faults: [string, RegExp][] = [
    ['ij,j2', /character 5: "2" is not a letter/],
    ['ij,j😀', /character 5: "😀" is not/],
    ['i..,jk', /character 2: "\." is not/],
    ['ij,jk-ik', /character 6: "-" is not/],
    ['ij,jk->i->k', /character 9: "->" comes a second time/],
    ['ij,jk->i,k', /character 9: there is only one output/],
    ['ij,jk->ii', /character 9: "i" comes twice in the output/],
    ['ij,jk->ix', /character 9: "x" is in the output but in no operand/],
    ['...i...,jk', /character 5: "\.\.\." comes twice in one operand/],
    ['...j,jk->k', /character 8: the output needs "\.\.\."/],
    ['ij,jk,kl', /character 6: operand 3 starts here, but 2 were given/],
    ['ij->i', /character 3: the operands end after 1, but 2 were given/],
  ];
  for (const [text, message] of faults) refuses(() => lf.einsum(text, m, m), ParseError, message);
  refuses(() => lf.einsum(wrong(m), m), ParseError, /^einsum: the subscripts come first/);
  refuses(() => lf.einsum(''), ParseError, /but 0 were given/);
});

test('operands that do not fit their subscripts are refused', () => {
  const m = counting(2, 3);
  refuses(() => lf.einsum('ij,k', m, m), ShapeError, /^einsum: operand 2 is \[2, 3\], which "k" does not fit/);
  refuses(() => lf.einsum('ijk...', m), ShapeError, /operand 1/);
  refuses(() => lf.einsum('ij,jk', m, m), ShapeError, /"j" has length 2 in operand 2, \[2, 3\], and 3 in an earlier/);
  refuses(() => lf.einsum('ii', counting(1, 3)), ShapeError, /"i" has length 3 .* also 1/);
  refuses(() => lf.einsum('...,...', m, m.T), ShapeError, /an axis under "\.\.\."/);
  refuses(() => lf.einsum('ab,cd,ef,gh,ij', m, m, m, m, m), ShapeError, /^einsum: 10 axes/);
  refuses(() => lf.einsum('i,j', lf.ones([2 ** 16]), lf.ones([2 ** 16])), ShapeError, /^einsum: .*2\^31/);
  refuses(() => lf.einsum('i', wrong('1')), lf.DTypeError, /^einsum: /);
});

/** The definition: a sum over every value of every letter. */
function byLoops(inputs: string[], output: string, operands: lf.Tensor[], lengths: Record<string, number>): number[] {
  const letters = [...new Set(inputs.join(''))];
  const data = operands.map((operand) => operand.data());
  const sums = Array<number>([...output].reduce((size, letter) => size * lengths[letter], 1)).fill(0);
  const visit = (at: Record<string, number>, [letter, ...rest]: string[]): void => {
    const offset = (labels: string): number => [...labels].reduce((sum, label) => sum * lengths[label] + at[label], 0);
    if (!letter) sums[offset(output)] += inputs.reduce((product, labels, i) => product * data[i][offset(labels)], 1);
    else for (let i = 0; i < lengths[letter]; i++) visit({ ...at, [letter]: i }, rest);
  };
  visit({}, letters);
  return sums;
}

test('random subscripts give the sum that defines them, and damaged ones a result or an error of einsum', () => {
  const random = seeded(11);
  const below = (bound: number): number => Math.floor(bound * random());
  const lengths: Record<string, number> = { a: 2, b: 3, c: 1, D: 4, e: 2 };
  const pieces = [...'abcDe,,.->  1é\n\0', '...', '...', '->', ''];
  let refused = 0;
  for (let round = 0; round < 150; round++) {
    const inputs = Array.from({ length: 1 + below(7) }, () =>
      Array.from({ length: below(4) }, () => 'abcDe'[below(5)]).join(''),
    );
    const output = [...new Set(inputs.join(''))]
      .reduce(
        (some, letter) => (random() < 0.5 ? some : some.toSpliced(below(some.length + 1), 0, letter)),
        [] as string[],
      )
      .join('');
    const operands = inputs.map((labels) => {
      const shape = [...labels].map((letter) => lengths[letter]);
      return lf.tensor(
        Float32Array.from({ length: shape.reduce((a, b) => a * b, 1) }, () => below(5) - 2),
        { shape },
      );
    });
    const text = `${inputs}->${output}`;
    const actual = Array.from(lf.einsum(text, ...operands).data(), (value) => value + 0);
    assert.equal(actual, byLoops(inputs, output, operands, lengths), text);
    for (let damage = 0; damage < 20; damage++) {
      const damaged = [...text].toSpliced(below(text.length + 1), below(3), pieces[below(pieces.length)]).join('');
      try {
        assert.instance(lf.einsum(damaged, ...operands), lf.Tensor);
      } catch (thrown) {
        assert.ok(thrown instanceof ParseError || thrown instanceof ShapeError, `${damaged}: ${thrown}`);
        assert.match((thrown as Error).message, /^einsum: /);
        refused++;
      }
    }
  }
  assert.ok(refused > 1000 && refused < 3000);
});

test('a contraction is one tiled product, with no copy of an operand', () => {
  const x = stored(16, 16, 16, 16);
  for (const text of ['bhqd,bhkd->bhqk', 'abcd,cdef->aebf', 'acbd,dfce->abef']) {
    assert.equal(
      lf.explain(lf.einsum(text, x, x)).kernels.map(({ template }) => template),
      ['matmul'],
      text,
    );
  }
});

test('operands are contracted in a cheap order', () => {
  const [m, v] = [stored(50, 50), stored(50)];
  const largest = (x: lf.Tensor): number =>
    Math.max(...postOrder([x.node]).map(({ operation, size }) => (operation.kind === 'matmul' ? size : 0)));
  assert.is(largest(lf.einsum('ab,cd,bc,d', m, m, m, v)), 50);
  assert.is(largest(lf.einsum('ab,bc,cd,de,ef,fg,gh,h', m, m, m, m, m, m, m, v)), 50);
  const many = Array.from({ length: 100 }, () => [1, -1]);
  holds(lf.einsum(many.map(() => 'i').join(), ...many), 2);
});

test('what is only summed over may be larger than any tensor', () => {
  const x = stored(128, 128, 1024);
  assert.equal(outputsOf(lf.einsum('abk,cdk', x, x)), ['float32 [128, 128, 128, 128]']);
  assert.equal(outputsOf(stored(2 ** 20).convolve(stored(2 ** 12), { method: 'direct' })), [
    `float32 [${2 ** 20 + 2 ** 12 - 1}]`,
  ]);
});

test('a convolution is one kernel with the work around it, and stores no windows', () => {
  for (const mode of ['full', 'same', 'valid'] as const) {
    assert.is(outputsOf(stored(300, 300).mul(2).convolve(stored(5, 5), { mode }).relu()).length, 1);
  }
  const separable = stored(300, 300).convolve(stored(1, 5), { mode: 'same' }).convolve(stored(5, 1), { mode: 'same' });
  assert.equal(outputsOf(separable), Array(2).fill('float32 [300, 300]'));
});

test('an infinite tap reaches only the results that it overlaps, in two dimensions too', () => {
  holds(
    lf.convolve(
      [
        [1, 2],
        [3, 4],
      ],
      [
        [Infinity, 0],
        [0, 1],
      ],
    ),
    [
      [Infinity, Infinity, 0],
      [Infinity, Infinity, 2],
      [0, 3, 4],
    ],
  );
});

test('a vector crossed with itself is exactly 0', () => {
  for (const v of [lf.tensor([0.1, 0.7, 1.3]), lf.tensor([0.1, 0.7])]) {
    assert.ok(
      v
        .cross(v)
        .data()
        .every((value) => value === 0),
    );
  }
});

test('they work under jit, on numbers and arrays', () => {
  const smooth = lf.jit((x, scale) => lf.einsum('i,->i', x.convolve([1, 1]), scale));
  holds(smooth(lf.tensor([1, 2, 3]), 2), [2, 6, 10, 6]);
  holds(smooth(lf.tensor([1, 0, 1]), 3), [3, 3, 3, 3]);
});

test('convolve, cross and kron refuse what does not fit', () => {
  const m = counting(2, 4);
  refuses(() => m.convolve([1, 2]), ShapeError, /^convolve: \[2, 4\] and \[2\]: .*as many axes/);
  refuses(() => counting(1, 1, 1, 2).convolve(counting(1, 1, 1, 2)), ShapeError, /1 to 3 dimensions/);
  refuses(() => lf.convolve([], [1]), ShapeError, /empty/);
  refuses(() => m.convolve(m.T, { mode: 'valid' }), ShapeError, /on every axis/);
  refuses(() => m.convolve(m, { mode: wrong('wrap') }), LinfuseError, /^convolve: mode is one of .*"wrap"/);
  refuses(() => m.convolve(m, wrong('same')), LinfuseError, /^convolve: options are an object/);
  refuses(() => lf.ones([2 ** 16, 1]).convolve(lf.ones([1, 2 ** 16])), ShapeError, /^convolve: .*2\^31/);
  refuses(() => m.cross(m), ShapeError, /^cross: vectors have 2 or 3 elements.* \[2, 4\]/);
  refuses(() => lf.cross(1, [1, 2, 3]), ShapeError, /^cross: vectors/);
  refuses(() => m.cross(m, { axis: 2 }), ShapeError, /^cross: axis 2/);
  refuses(() => counting(2, 3).cross(counting(4, 3)), ShapeError, /^cross: .*do not broadcast/);
  refuses(() => lf.ones([2 ** 16]).kron(lf.ones([2 ** 16])), ShapeError, /^kron: .*2\^31/);
});

test.run();
