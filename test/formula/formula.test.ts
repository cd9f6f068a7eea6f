import * as assert from 'uvu/assert';
import { operators } from '../../src/expr/operators.ts';
import { parse } from '../../src/expr/syntax/parse.ts';
import { functions } from '../../src/formula/functions.ts';
import { print } from '../../src/formula/print.ts';
import * as lf from '../support/float32.ts';
import { seeded } from '../support/seeded.ts';
import { suiteOnCpu } from '../tensor/on-cpu.ts';

const test = suiteOnCpu('formulas');
const wide = (value) => lf.tensor(value, { dtype: 'float64' });
const errorOf = (work) => {
  try {
    work();
  } catch (error) {
    assert.instance(error, lf.LinfuseError);
    return error;
  }
  assert.unreachable('it did not throw');
};

test('precedence, and numbers as people type them, on numbers and on tensors', () => {
  // prettier-ignore
  const cases = {
    '-x^2': -9, '2^x^2': 512, '2 ** -x': 0.125, 'x - 1 - 1': 1, '12 / x / 2': 2, '1 + x * 2': 7, '-x % 2': 1, '--x': 3, '+x': 3,
    '1e-3 * x': 0.003, '.5 * x + 2.': 3.5, '1E+2 − x × 2 ÷ 3': 98, '1e−1 · x²': 0.1 * 9, '2 * π * x': 6 * Math.PI,
    'x > 2 ? 1 : x > 1 ? 2 : 3': 1, 'x < 2 ? 1 : x ≥ 3 ? 2 : 3': 2, 'x > 1 && !(x == 2) || x != 3 ? 5 : 6': 5,
    '(x > 1) + (x > 2)': 2, '-(x > 1)': -1, 'x > 0 ? 0.1 : 0': 0.1, '\n x +\t1 ': 4, 'clamp(x, 0, 2)': 2,
  };
  for (const [text, wanted] of Object.entries(cases)) {
    assert.is(
      lf
        .formula(text)({ x: wide(3) })
        .item(),
      wanted,
      text,
    );
    assert.is(lf.formula(text)({ x: 3 }).item(), wanted, text);
  }
});

test('the tag takes tensors, arrays and sparse matrices, and fuses', () => {
  const [A, x] = [
    lf.tensor([
      [1, 2],
      [3, 4],
    ]),
    lf.tensor([1, -1]),
  ];
  const y = lf.math`${A}' @ ${x} + 2 * abs(${[-1, 3]}) ^ 2`;
  assert.is(lf.explain(y).kernels.length, 1);
  assert.equal(y.toArray(), [0, 16]);
  assert.equal(lf.math`${lf.sparse.fromDense(A)}' @ ${x}`.toArray(), [-2, -2]);
  assert.equal(lf.math`sum(${A}, -1, keepDims = true) + reshape(slice(${A}, "::-1, 0"), [2, 1])`.toArray(), [[6], [8]]);
  assert.is(lf.math`einsum("ii", ${A})`.item(), 5);
  assert.equal(
    lf
      .grad((v) => lf.math`sum(${v}^2)`)(x)
      .toArray(),
    [2, -2],
  );
  assert.instance(
    errorOf(() => lf.math`${x} + ${'1 + 1'}`),
    lf.DTypeError,
  );
  assert.instance(
    errorOf(() => lf.math`${x}2`),
    lf.ParseError,
  );
});

test('an error shows the text with a caret, and suggests the nearest name', () => {
  const messageOf = (text, values = {}) => errorOf(() => lf.formula(text)(values)).message;
  assert.is(messageOf('a * (b + 1'), 'formula: ")" should come here, not the end\n  a * (b + 1\n            ^');
  assert.is(messageOf('1 +\n  sqtr(x)'), 'formula: there is no function sqtr: did you mean sqrt?\n    sqtr(x)\n    ^');
  assert.is(messageOf('2 * rat', { rate: 1 }), 'formula: rat has no value: did you mean rate?\n  2 * rat\n      ^');
  assert.match(messageOf('a + a @ b', { a: [1, 2], b: [1, 2, 3] }), /^matmul: .*\n {2}a \+ a @ b\n {8}\^$/);
  assert.match(messageOf('2x'), 'multiply with *');
  assert.match(messageOf('ln(x)'), 'did you mean log?');
  assert.match(messageOf('0 < x < 1'), 'do not chain');
  assert.match(messageOf('sin(1, 2)'), 'sin takes 1 value, not 2');
  assert.match(messageOf('x $ 2'), '"$" has no meaning');
  assert.match(errorOf(() => lf.formula('rate').derivative('rte')).message, 'did you mean rate?');
});

test('the names of prototypes are only names', () => {
  const f = lf.formula('constructor + __proto__ * toString');
  assert.equal([...f.variables], ['constructor', '__proto__', 'toString']);
  assert.is(f(JSON.parse('{"constructor": 1, "__proto__": 2, "toString": 3}')).item(), 7);
  assert.is(String(f.derivative('__proto__')), 'toString');
  assert.match(errorOf(() => f({})).message, 'constructor has no value');
  assert.match(errorOf(() => lf.formula('constructor(1)')).message, 'no function constructor');
  assert.match(errorOf(() => lf.formula('sum(1, __proto__ = 1)')()).message, 'no option "__proto__"');
});

test('text past the limits is refused, and text within them works', () => {
  assert.match(errorOf(() => lf.formula('x'.repeat(100_001))).message, 'the limit is 100000');
  for (const text of [
    '('.repeat(9999),
    '-'.repeat(9999),
    '['.repeat(9999),
    'x+'.repeat(9999),
    'x^'.repeat(9999),
    `x${"'".repeat(9999)}`,
  ]) {
    assert.match(errorOf(() => lf.formula(`${text}x`)).message, 'limit of 500');
  }
  assert.is(
    lf
      .formula(`${'x+'.repeat(490)}x`)
      .derivative('x')()
      .item(),
    491,
  );
  assert.match(errorOf(() => lf.formula(`${'sin('.repeat(490)}x${')'.repeat(490)}`).derivative('x')).message, 'limit');
});

test('derivatives print as a person would write them', () => {
  // prettier-ignore
  const cases = [
    ['a * exp(-b * t)', 'b', '-a * t * exp(-b * t)'], ['a * exp(-b * t)', 'a', 'exp(-b * t)'], ['x^3 - 2 * x + 1', 'x', '3 * x^2 - 2'],
    ['x * x * x', 'x', '3 * x^2'], ['1 / x', 'x', '-1 / x^2'], ['x / 3', 'x', '1 / 3'], ['sqrt(1 + x^2)', 'x', 'x / sqrt(1 + x^2)'],
    ['log(2 * x)', 'x', '1 / x'], ['x^n', 'x', 'n * x^(n - 1)'], ['sin(x) * cos(x)', 'x', 'cos(x)^2 - sin(x)^2'],
    ['x > 0 ? x^2 : 0', 'x', 'x > 0 ? 2 * x : 0'], ['sum((y - a * t)^2)', 'a', 'sum(-2 * t * (y - a * t))'],
  ];
  for (const [text, variable, wanted] of cases) assert.is(String(lf.formula(text).derivative(variable)), wanted);
  assert.is(String(lf.formula('a * t').derivative('a').derivative('a')), '0');
  assert.match(errorOf(() => lf.formula('sort(x)').derivative('x')).message, 'sort has no derivative');
});

function checkAgainstDifferences(text, values) {
  const f = lf.formula(text);
  for (const name of f.variables) {
    const at = (offset) => f({ ...values, [name]: values[name].add(offset) }).astype('float64');
    const wanted = at(1e-6).sub(at(-1e-6)).div(2e-6);
    const error = f.derivative(name)(values).sub(wanted).abs().div(wanted.abs().add(1)).max().item();
    assert.ok(error < 1e-6, `${text} by ${name} is ${f.derivative(name)}, out by ${error}`);
  }
}

test('the derivative of each operator, and of sums and products, agrees with central differences', () => {
  const values = {
    a: wide([0.3, 0.8]),
    b: wide(0.55),
    c: wide([0.7, 0.6]),
    M: wide([
      [1, 2],
      [3, 5],
    ]),
  };
  for (const [name, { arity, derivative }] of Object.entries(operators)) {
    if (derivative.length === 0 || !functions().has(name)) continue;
    const operands = [name === 'acosh' ? 'a + 1' : name === 'where' ? 'a > b' : 'a', 'b', 'c'].slice(0, arity);
    checkAgainstDifferences(`${name}(${operands})`, values);
  }
  for (const text of [
    'sum(a + b)',
    "mean(M' @ (a * b + c), 0)",
    'norm(a - b) * dot(a, a)',
    'b * (a > 0.5) - (c > 0) * a',
  ]) {
    checkAgainstDifferences(text, values);
  }
});

test('a derivative is right where a power of one of its factors is out of range', () => {
  // prettier-ignore
  const cases = [
    ['1 / (1 + exp(-x))', -50, Math.exp(-50)], ['1 / (1 + x^2)', 1e11, -2e-33], ['1e30 / x', 1e25, -1e-20],
    ['atan2(x, 1e30)', 1e30, 5e-31], ['tanh(x)', 20, 4 * Math.exp(-40)], ['norm(x * [3e10, 4e10])', 1e20, 5e10],
  ];
  for (const [text, x, wanted] of cases) {
    const found = lf
      .formula(text)
      .derivative('x')({ x: lf.tensor(x, { dtype: 'float32' }) })
      .item();
    assert.ok(Math.abs(found / wanted - 1) < 1e-5, `${text}: ${found}`);
  }
  const onNumbers = lf.formula('a / x').derivative('x')({ a: 1e300, x: 1e160 });
  assert.ok(Math.abs(onNumbers.item() / -1e-20 - 1) < 1e-6);
});

function randomText(next, depth) {
  const pick = (list) => list[Math.floor(next() * list.length)];
  if (depth === 0) return pick(['x', 'x', 'y', '2', '0.5', '3']);
  const form = pick([
    'A + A',
    'A - A',
    'A * A',
    '(A) * (A)',
    'A / (2 + (A)^2)',
    '-A',
    'sin(A)',
    '(A)^2',
    '(1 + x^2)^-(A)',
    '(x > y ? A : A)',
  ]);
  return form.replaceAll('A', () => randomText(next, depth - 1));
}

test('random formulas print so that they parse back, and their derivatives are right', () => {
  const shapeOf = (text) => JSON.stringify(parse('test', text), (key, value) => (key === 'at' ? undefined : value));
  for (let seed = 1; seed <= 60; seed++) {
    const text = randomText(seeded(seed), 3);
    assert.is(shapeOf(print(parse('test', text))), shapeOf(text));
    checkAgainstDifferences(text, { x: wide(0.7), y: wide(0.4) });
  }
});

test('any text gives a value or a LinfuseError', () => {
  const next = seeded(1);
  const pick = (list) => list[Math.floor(next() * list.length)];
  const operands = [
    'x',
    'A',
    '0',
    '-1',
    '2',
    '0.5',
    '1e999',
    'NaN',
    'true',
    '[]',
    '[1, 2]',
    '[[0], [1]]',
    '[x, x]',
    '"ij"',
    '":"',
    '""',
  ];
  const pieces = [...operands, ...'+-*/%^@\'?:()[],=<>!"\\$`\0\ud800−²'.split(''), 'sum(', '__proto__', 'axis = '];
  const values = { x: lf.tensor([1, 2]), A: lf.eye(2) };
  const names = [...functions().keys()];
  const outcomes = { values: 0, errors: 0 };
  for (let i = 0; i < 7000; i++) {
    const some = (list, most) => Array.from({ length: Math.floor(next() * most) }, () => pick(list));
    const text = i % 2 ? some(pieces, 8).join('') : `${pick(names)}(${some(operands, 4)})`;
    try {
      const f = lf.formula(text);
      assert.instance(f(values), lf.Tensor);
      outcomes.values++;
      for (const name of f.variables) f.derivative(name)(values);
    } catch (error) {
      assert.instance(error, lf.LinfuseError, `${text}: ${error.stack}`);
      outcomes.errors++;
    }
  }
  assert.ok(outcomes.values > 500 && outcomes.errors > 500);
});

test.run();
