import * as lf from './float32.ts';

/** The value of a JS expression in which `lf` and the given tensors are in scope. */
export function runCode(code: string, tensors: Iterable<readonly [string, lf.Tensor]>): lf.Tensor {
  const scope = new Map(tensors);
  return new Function('lf', ...scope.keys(), `return ${code};`)(lf, ...scope.values()) as lf.Tensor;
}
