export const examples = [
  {
    name: 'Damped wave',
    formula: 'a * exp(-b * t) * cos(2 * pi * t)',
    variables: ['t = linspace(0, 8, 100000, dtype = "float32")', 'a = 2', 'b = 0.4'],
  },
  {
    name: 'Ripples',
    formula: "sin(3 * hypot(x - 2, x')) + sin(3 * hypot(x + 2, x'))",
    variables: ['x = reshape(linspace(-8, 8, 400, dtype = "float32"), [1, 400])'],
  },
  {
    name: 'Softmax',
    formula: 'exp(z - max(z)) / sum(exp(z - max(z)))',
    variables: ['x = linspace(-6, 6, 500, dtype = "float32")', 'z = 2 * sin(2 * x) - x^2 / 8'],
  },
  {
    name: 'Matrix product',
    formula: "tanh(A @ A' / 64)",
    variables: ['i = arange(256, dtype = "float32")', 'A = cos(outer(sqrt(i), i) / 200)'],
  },
  {
    name: 'Integral',
    formula: 'mean(4 / (1 + x^2))',
    variables: ['x = linspace(0, 1, 1000000, dtype = "float32")'],
  },
];
