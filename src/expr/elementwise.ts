import {
  type DType,
  bytesPerElement,
  checkReal,
  computeTypeOf,
  convertValue,
  defaultInteger,
  inexactOf,
  isBool,
  isComplex,
  isDouble,
  isFloat,
  isHalf,
  isInexact,
  isInteger,
  isLong,
  operandTypeOf,
  partOf,
  promote,
  rangeOf,
} from '../core/dtype.ts';
import { DTypeError } from '../core/errors.ts';
import { type Shape, broadcastShapes, sameShape, sizeOf } from '../core/shape.ts';
import { boundsOf, boundsOfResult, liesIn } from './bounds.ts';
import { constant, constantOf, isUniform, scalarParameter } from './leaves.ts';
import { type Node, type Operation, createNode, inputsOf, isElementwise } from './node.ts';
import { type Operator, type OperatorName, operators, resultTypeOf } from './operators.ts';

const kinds = ['unary', 'binary', 'ternary'] as const;
const conversion: Operation = { kind: 'convert' };

/** What making a node needs of an operator's row, and the operation that all its nodes share. */
export type Rule = Pick<Operator, 'typing' | 'predicate' | 'conditional' | 'complex' | 'gives' | 'scales'> & {
  operation: Operation;
  /** The last float type that it took with no conversion and no rewriting, and the type that it then gave. */
  took: DType | undefined;
  gave: DType;
};

const rules = new Map<OperatorName, Rule>();

/** Rules all have one layout, and so are quicker to read than the rows. */
export function ruleOf(name: OperatorName): Rule {
  let rule = rules.get(name);
  if (rule) return rule;
  const { arity, typing, predicate, conditional, complex, gives, scales } = operators[name];
  const operation: Operation = { kind: kinds[arity - 1], operator: name };
  rules.set(
    name,
    (rule = { typing, predicate, conditional, complex, gives, scales, operation, took: undefined, gave: 'bool' }),
  );
  return rule;
}

/** Whether a number holds a 64-bit integer's value, and the type does too. */
const isPlainLong = (value: number, dtype: DType): boolean => Number.isSafeInteger(value) && value >= rangeOf(dtype)[0];

/** The integers that a pending conversion widens, with no change of value. */
function beforeWidening({ operation, inputs: [input], dtype }: Node): Node | undefined {
  const widens = operation.kind === 'convert' && isInteger(dtype) && !isInexact(input.dtype);
  return widens && liesIn(rangeOf(input.dtype), dtype) ? input : undefined;
}

const isJoined = ({ operation }: Node): boolean => 'operator' in operation && operation.operator === 'complex';

/** The real and the imaginary part of a complex node. A real node is its only part. */
export function partsOf(node: Node): Node[] {
  if (!isComplex(node.dtype)) return [node];
  return (['re', 'im'] as const).map((name, i) =>
    isJoined(node) && sameShape(node.inputs[i].shape, node.shape) ? node.inputs[i] : apply(name, node),
  );
}

/** In the precision of a type, and still real if it was. */
export function inPrecisionOf(node: Node, dtype: DType): Node {
  return convert(node, isComplex(node.dtype) ? dtype : partOf(dtype));
}

export function convert(node: Node, dtype: DType): Node {
  return node.dtype === dtype ? node : inAnotherType(node, dtype);
}

function inAnotherType(node: Node, dtype: DType): Node {
  const { operation, shape, dtype: from } = node;
  if (isComplex(from) && !isComplex(dtype) && !isBool(dtype)) {
    throw new DTypeError(`${dtype} cannot hold the imaginary parts of ${from}: pass .re, .im or abs()`);
  }
  if (node.size === 0) return constant(0, dtype, shape);
  if (operation.kind === 'constant') {
    const wraps = !isFloat(from) && [from, dtype].some((side) => isLong(side) && !isPlainLong(operation.value, side));
    if (!wraps) return constant(convertValue(operation.value, from, dtype), dtype, shape);
  }
  // The host rounds a number to its parameter's type.
  if (operation.kind === 'parameter' && operation.scalar && isDouble(from) && isFloat(dtype)) {
    return scalarParameter(operation.slot, dtype, shape);
  }
  // The parts of a plain `{ re, im }` fold, so that no device needs the wider type.
  if (node.weak && isComplex(dtype) && isJoined(node))
    return apply('complex', ...node.inputs.map((part) => convert(part, partOf(dtype))));
  return withoutWideWork(node, dtype) ?? createNode(conversion, shape, dtype, inputsOf(node));
}

/** A conversion that skips a 64-bit type which pending work took only by default, also beneath views. */
function withoutWideWork(node: Node, dtype: DType): Node | undefined {
  const { operation, shape, inputs } = node;
  if ((operation.kind === 'view' || operation.kind === 'reshape') && (node.weak || isLong(node.dtype))) {
    const source = withoutWideWork(inputs[0], dtype);
    return source && createNode(operation, shape, dtype, inputsOf(source));
  }
  const narrower = beforeWidening(node);
  if (narrower) return convert(narrower, dtype);
  return node.weak ? asChoice(node, dtype) : undefined;
}

/** The same bits in another integer or real float type of the same size. */
export function bitcast(node: Node, dtype: DType): Node {
  const { dtype: from, shape } = node;
  if (
    ![from, dtype].every((side) => isInteger(side) || isFloat(side)) ||
    bytesPerElement(from) !== bytesPerElement(dtype)
  ) {
    throw new DTypeError(`bitcast: it takes integers and real floats of one size, not ${from} and ${dtype}`);
  }
  if (from === dtype || node.size === 0 || (isInteger(from) && isInteger(dtype))) return convert(node, dtype);
  const source = isFloat(from) && isFloat(dtype) ? bitcast(node, 'uint16') : node;
  return createNode({ kind: 'convert', bits: true }, shape, dtype, inputsOf(source));
}

/**
 * Arithmetic on numbers and one mask, such as `mask.div(0.9)`, has only two values. As a choice between them in the new
 * type, it leaves no `float64` work for each element.
 */
function asChoice(node: Node, dtype: DType): Node | undefined {
  let mask: Node | undefined;
  const isSimple = (part: Node, depth: number): boolean =>
    isUniform(part) ||
    (isBool(part.dtype)
      ? (mask ??= part) === part
      : depth > 0 && isElementwise(part.operation) && part.inputs.every((input) => isSimple(input, depth - 1)));
  const valueIf = (truth: number, part: Node): Node => {
    if (part === mask) return constant(truth, 'bool');
    const inputs = part.inputs.map((input) => valueIf(truth, input));
    if (!('operator' in part.operation)) return inputs.length > 0 ? convert(inputs[0], part.dtype) : part;
    const { operator } = part.operation;
    return operator === 'where' && part.inputs[0] === mask ? inputs[2 - truth] : apply(operator, ...inputs);
  };
  if (!isSimple(node, 4) || !mask || !sameShape(mask.shape, node.shape)) return undefined;
  return apply('where', mask, ...[1, 0].map((truth) => convert(valueIf(truth, node), dtype)));
}

function workingType(name: OperatorName, { typing, predicate, complex, gives }: Rule, common: DType): DType {
  if (!complex) checkReal(name, common);
  if (gives === 'complex') return computeTypeOf(inexactOf(common));
  if ((typing === 'bits' || typing === 'integer') && isInexact(common)) {
    throw new DTypeError(`${name}: it takes integers, not ${common}: convert with astype`);
  }
  if (typing === 'signed' && isBool(common)) {
    throw new DTypeError(`${name}: it does not take bool: use not or xor, or convert with astype`);
  }
  // Whether an integer is finite does not depend on the float that it becomes.
  if (typing === 'float') return predicate && !isInexact(common) ? 'float32' : inexactOf(common);
  if (!isBool(common) || (typing !== 'number' && typing !== 'integer')) return common;
  return predicate ? 'int32' : defaultInteger;
}

/** By repeated squaring, with no loop in the kernel. */
function wholePower(base: Node, exponent: number): Node {
  if (exponent === 1) return base;
  const even = wholePower(apply('square', base), exponent >> 1);
  return exponent % 2 === 1 ? apply('mul', even, base) : even;
}

/** Small constant powers, by operators that give `pow`'s special values at a fraction of its cost. */
function constantPower(base: Node, exponent: number | undefined): Node | undefined {
  if (exponent === 1) return base;
  if (exponent === 2) return apply('square', base);
  if (isHalf(base.dtype)) return undefined;
  if (exponent === 3) return apply('mul', apply('square', base), base);
  if (exponent === 4) return apply('square', apply('square', base));
  if (exponent === -1 && isInexact(base.dtype)) return apply('reciprocal', base);
  if (isComplex(base.dtype) && exponent && Number.isInteger(exponent) && Math.abs(exponent) <= 100)
    return wholePower(exponent < 0 ? apply('reciprocal', base) : base, Math.abs(exponent));
  if (exponent !== 0.5 || !isFloat(base.dtype)) return undefined;
  const lowest = apply('eq', base, constant(-Infinity, base.dtype));
  return apply('where', lowest, constant(Infinity, base.dtype), apply('abs', apply('sqrt', base)));
}

/** The value of a constant exponent that is one number or has the shape of its base. */
function exponentOf([base, exponent]: readonly Node[]): number | undefined {
  return exponent.shape.length === 0 || sameShape(base.shape, exponent.shape) ? constantOf(exponent) : undefined;
}

/** A constant's value is a number, so a 64-bit integer is folded only where numbers are exact. */
function folded({ fold }: Operator, dtype: DType, inputs: readonly Node[]): number | undefined {
  const [a, b, c] = inputs.map(constantOf) as number[];
  if (isComplex(dtype)) return undefined;
  const small = (value: number | undefined): boolean => !(Math.abs(value as number) >= 2 ** 26);
  const value = !isLong(dtype) || [a, b, c].every(small) ? fold?.(dtype, a, b, c) : undefined;
  return value === undefined || (isLong(dtype) && !isPlainLong(Number(value), dtype)) ? undefined : Number(value);
}

/** Devices do 64-bit arithmetic in pairs of words. Most of it is on positions, which are known to fit one. */
function inOneWord(name: OperatorName, inputs: readonly Node[]): Node | undefined {
  const bounds = inputs.map((input) => boundsOf(input));
  if (!bounds.every((own) => liesIn(own, 'int32'))) return undefined;
  const { predicate, conditional } = operators[name];
  const { dtype } = inputs[inputs.length - 1];
  const result = boundsOfResult(name, bounds);
  if (!predicate && !(result && liesIn(result, 'int32') && liesIn(result, dtype))) return undefined;
  const narrow = apply(name, ...inputs.map((input, i) => (conditional && i === 0 ? input : convert(input, 'int32'))));
  return predicate ? narrow : convert(narrow, dtype);
}

/** A binary operator of a real and a complex operand, on each part of the latter. */
function partByPart(name: OperatorName, operands: readonly Node[], working: DType): Node {
  const [a, b] = operands.map((operand) => partsOf(inPrecisionOf(operand, working)));
  return apply('complex', apply(name, a[0], b[0]), apply(name, a[1] ?? a[0], b[1] ?? b[0]));
}

// These are apart from `applyTo` because a closure there would cost each call an allocation.
function hasRealScale({ scales = [] }: Rule, operands: readonly Node[]): boolean {
  return scales.some((i) => !isComplex(operands[i].dtype));
}

function convertAll(operands: readonly Node[], dtype: DType, conditional: boolean | undefined): Node[] {
  return operands.map((operand, i) => convert(operand, conditional && i === 0 ? 'bool' : dtype));
}

const isConstant = ({ kind }: Node): boolean => kind === 'constant';

/** An elementwise operator: it broadcasts and promotes its operands, and folds them if all are constants. */
export function apply(name: OperatorName, ...operands: Node[]): Node {
  return applyTo(name, operands);
}

/** As `apply`. The new node may keep the list. */
export function applyTo(name: OperatorName, operands: readonly Node[], rule: Rule = ruleOf(name)): Node {
  let { shape } = operands[0];
  let isUsual = true;
  let varies = false;
  for (let i = 0; i < operands.length; i++) {
    const { shape: own, dtype, kind, size } = operands[i];
    if (own !== shape) shape = broadcastShapes(name, shape, own);
    isUsual &&= size > 0 && dtype === (rule.conditional && i === 0 ? 'bool' : rule.took);
    varies ||= kind !== 'constant';
  }
  return isUsual && varies
    ? createNode(rule.operation, shape, rule.gave, operands)
    : inAnyTypes(name, operands, rule, shape);
}

function inAnyTypes(name: OperatorName, operands: readonly Node[], rule: Rule, shape: Shape): Node {
  const { typing, conditional } = rule;
  let common: DType = 'bool';
  let alike = true;
  const last = operands[operands.length - 1].dtype;
  for (let i = 0; i < operands.length; i++) {
    const { dtype } = operands[i];
    if (typing !== 'logical' && !(conditional && i === 0)) common = promote(common, dtype);
    alike &&= conditional && i === 0 ? isBool(dtype) : dtype === last;
  }
  const working = workingType(name, rule, common);
  const dtype = resultTypeOf(rule, working);
  if (sizeOf(shape) === 0) return constant(0, dtype, shape);

  let inputs = operands;
  if (!alike || working !== last) {
    if (isComplex(working) && hasRealScale(rule, operands)) return partByPart(name, operands, working);
    const taken = name === 'nextAfter' ? working : operandTypeOf(working, operands);
    inputs = convertAll(operands, taken, conditional);
    if (taken !== working) return convert(applyTo(name, inputs), dtype);
  } else if (isFloat(working) && name !== 'pow') {
    rule.took = working;
    rule.gave = dtype;
  }
  if (inputs.every(isConstant)) {
    const value = folded(operators[name], working, inputs);
    if (value !== undefined) return constant(value, dtype, shape);
  }
  return (
    (name === 'pow' && constantPower(inputs[0], exponentOf(inputs))) ||
    (isLong(working) && inOneWord(name, inputs)) ||
    createNode(rule.operation, shape, dtype, inputs)
  );
}
