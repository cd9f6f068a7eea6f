// Statements and expressions of the IR as wasm code.
import { type FloatType, bytesPerElement } from '../../core/dtype.ts';
import type { Block, Expression, KernelFunction, Memory, Register, Statement } from '../../kernel/ir.ts';
import { type NativeType, nativeTypeOf } from '../../kernel/legalize/native.ts';
import { mathsFunction, sinCosFunction } from '../../kernel/maths/index.ts';
import {
  type ElementType,
  type Place,
  atomic,
  extendedBytes,
  isVectorOfBytes,
  load,
  loadBytes,
  loadSplat,
  store,
  storeBytes,
} from './access.ts';
import { sinCosPairs } from './analysis.ts';
import { type Assembler, type Code, get, integer, set } from './assembler.ts';
import { ByteForms, byteLanes } from './bytes.ts';
import { bitcast, convert, fromWords, word } from './conversions.ts';
import { fusedChain, instruction } from './instructions.ts';
import {
  type LanePick,
  type Lanes,
  anyTrue,
  fromParts,
  keep,
  laneOf,
  literal,
  literals,
  maskAs,
  pack,
  shuffled,
  splat,
  typeOf,
} from './lanes.ts';
import { maxImmediateOffset } from './layout.ts';

/** What the code of a function takes from the module around it. */
export interface Linkage {
  readonly assembler: Assembler;
  /** The number of the item. */
  readonly item: Code;
  readonly splattedLoads: ReadonlySet<Register>;
  scalar(index: number): Code;
  array(memory: Memory): { dtype: ElementType; base: Code };
  table(dtype: NativeType, values: readonly number[]): { base: Code; offset: number };
  call(callee: KernelFunction, operands: readonly Lanes[]): Lanes[];
}

/** Locals that can be assigned, and the value that reads them. */
interface Slot {
  readonly locals: readonly number[];
  readonly value: Lanes;
}

interface Sum {
  readonly term: Lanes;
  readonly constant: number;
}

export function createSlot(assembler: Assembler, dtype: NativeType, lanes: number, wide?: boolean): Slot {
  const locals: number[] = [];
  const part = (i: number): Code => get((locals[i] = assembler.local(typeOf(dtype, lanes))));
  return { locals, value: fromParts(dtype, lanes, part, wide) };
}

export function assignment(slot: Slot, value: Lanes): Code {
  const { parts } = maskAs(value, slot.value.wide);
  return slot.locals.map((local, i) => set(local, parts[i]));
}

/**
 * Writes one body: a kernel's, or a scalar function's on `width` lanes at once. There a branch is taken if any lane
 * takes it, and its assignments are masked.
 */
export class BodyWriter {
  private readonly linkage: Linkage;
  private readonly assembler: Assembler;
  private readonly width: number;
  private readonly values = new Map<Register, Lanes>();
  private readonly variables = new Map<Register, { slot: Slot; mask: Lanes | undefined }>();
  /** By the first result of a call, all of them. */
  private readonly results = new Map<Register, Lanes[]>();
  /** Indices that are some other value plus a constant. */
  private readonly sums = new Map<Register, Sum>();
  /** Scalars that are a lane of a vector. */
  private readonly picks = new Map<Register, LanePick>();
  /** Vectors of indices that are one scalar plus another vector. */
  private readonly spreads = new Map<Register, { start: Code; steps: Lanes }>();
  private readonly bytes: ByteForms;
  /** The lanes that run the current block, unless all do. */
  private mask: Lanes | undefined;
  /** The labels that leave the item, and then each loop that is open. */
  private readonly exits: number[] = [];

  constructor(linkage: Linkage, width: number) {
    this.linkage = linkage;
    this.assembler = linkage.assembler;
    this.width = width;
    this.bytes = new ByteForms(this.assembler, (register) => this.value(register));
  }

  bind(register: Register, value: Lanes): void {
    this.values.set(register, value);
  }

  value(register: Register): Lanes {
    const value = this.values.get(register);
    if (!value) throw new TypeError(`register ${register.id} is used before it is defined`);
    return value;
  }

  block(block: Block): void {
    const pairs = sinCosPairs(block);
    for (const statement of block) {
      if (statement.kind !== 'define' || statement.expression.kind !== 'maths' || !pairs.has(statement.result)) {
        this.statement(statement);
      } else if (!this.values.has(statement.result)) {
        const angle = this.value(statement.expression.operands[0]);
        const results = this.linkage.call(sinCosFunction(angle.dtype as FloatType), [angle]);
        pairs.get(statement.result)?.forEach((result, i) => this.bind(result, results[i]));
      }
    }
  }

  /** The work of one item. */
  item(body: Block): void {
    this.assembler.block((label) => this.leavable(label, body));
  }

  private leavable(label: number, body: Block): void {
    this.exits.push(label);
    this.block(body);
    this.exits.pop();
  }

  private statement(statement: Statement): void {
    const { assembler } = this;
    switch (statement.kind) {
      case 'define':
        return this.bind(statement.result, this.define(statement.result, statement.expression));
      case 'declare':
        this.variables.set(statement.variable, { slot: this.slotOf(this.value(statement.value)), mask: this.mask });
        return;
      case 'assign': {
        const { slot, mask } = this.variables.get(statement.variable)!;
        const value = this.value(statement.value);
        const merged = this.mask && this.mask !== mask ? instruction('select', this.mask, value, slot.value) : value;
        return assembler.emit(assignment(slot, merged));
      }
      case 'store': {
        const place = this.place(statement.memory, statement.index);
        const bytes = isVectorOfBytes(place) && this.bytes.codeOf(statement.value);
        return assembler.emit(bytes ? storeBytes(place, bytes) : store(place, this.value(statement.value)));
      }
      case 'atomic': {
        const { operation, result, memory, index, value, expected } = statement;
        const operands = (expected ? [expected, value] : [value]).map((operand) => this.value(operand).parts);
        const previous = atomic(assembler, operation, this.place(memory, index), operands);
        return this.bind(
          result,
          fromParts(nativeTypeOf(result), 1, () => previous),
        );
      }
      case 'if': {
        const condition = this.value(statement.condition);
        if (condition.lanes === 1) return assembler.if(condition.parts, () => this.block(statement.body));
        const mask = keep(assembler, this.active(condition));
        return assembler.if(anyTrue(mask), () => this.masked(mask, statement.body));
      }
      case 'for':
        return this.loop(statement);
      case 'loop':
        return assembler.block((label) => assembler.doWhile(() => (this.leavable(label, statement.body), integer(1))));
      case 'break':
        return assembler.leave(this.exits.at(-1)!);
      case 'return':
        return assembler.leave(this.exits[0]);
      case 'barrier':
        // A group is one item, which has nobody to wait for.
        return;
    }
  }

  private slotOf(initial: Lanes): Slot {
    const slot = createSlot(this.assembler, initial.dtype, initial.lanes, initial.wide);
    this.assembler.emit(assignment(slot, initial));
    return slot;
  }

  private active(condition: Lanes): Lanes {
    return this.mask ? instruction('and', this.mask, condition) : condition;
  }

  private masked(mask: Lanes, body: Block): void {
    const outer = this.mask;
    this.mask = mask;
    this.block(body);
    this.mask = outer;
  }

  private loop(loop: Extract<Statement, { kind: 'for' }>): void {
    const { assembler, width } = this;
    const bounds = [loop.start, loop.end, loop.step].map((register) => this.value(register));
    const inStep = width === 1 || bounds.every((bound) => bound.uniform !== undefined);
    const [start, end, step] = inStep ? bounds.map((bound) => splat('int32', 1, laneOf(bound, 0))) : bounds;
    const counter = this.slotOf(start);
    const advance = assignment(counter, instruction('add', counter.value, step));
    const running = instruction('lt', counter.value, end);
    if (inStep) {
      this.bind(loop.counter, splat('int32', width, counter.value.parts));
      assembler.if(running.parts, (label) =>
        assembler.doWhile(() => (this.leavable(label, loop.body), [advance, running.parts])),
      );
      return;
    }
    this.bind(loop.counter, counter.value);
    const mask = this.slotOf(this.active(running));
    const again = [advance, assignment(mask, instruction('and', mask.value, running)), anyTrue(mask.value)];
    assembler.if(anyTrue(mask.value), () => assembler.doWhile(() => (this.masked(mask.value, loop.body), again)));
  }

  private define(result: Register, expression: Expression): Lanes {
    if (expression.kind === 'instruction' && expression.name === 'add' && result.dtype === 'int32') {
      this.noteSum(result, expression.operands);
      this.noteSpread(result, expression.operands);
    }
    if (expression.kind === 'instruction' && expression.name === 'mad' && result.lanes * this.width === 1) {
      const fused = fusedChain(
        this.assembler,
        expression.operands.map((operand) => this.value(operand)),
      );
      if (fused) return fused;
    }
    this.bytes.note(result, expression);
    const value = this.expression(result, expression);
    const isCheap = ['literal', 'scalar', 'id', 'maths', 'call', 'result'].includes(expression.kind);
    return isCheap ? value : keep(this.assembler, value);
  }

  private sumOf(index: Register): Sum {
    return this.sums.get(index) ?? { term: this.value(index), constant: 0 };
  }

  /** Constants move to the outside of a sum. The engine shares the equal terms that are left, and drops unused ones. */
  private noteSum(result: Register, [a, b]: readonly Register[]): void {
    const [first, second] = this.value(a).literal === undefined ? [a, b] : [b, a];
    const { term, constant } = this.sumOf(first);
    const known = this.value(second).literal;
    if (known !== undefined) return void this.sums.set(result, { term, constant: constant + known });
    const other = this.sumOf(second);
    if (term.lanes > 1 || (constant === 0 && other.constant === 0)) return;
    const both = keep(this.assembler, instruction('add', term, other.term));
    this.sums.set(result, { term: both, constant: constant + other.constant });
  }

  private noteSpread(result: Register, operands: readonly Register[]): void {
    const [a, b] = operands.map((operand) => this.value(operand));
    const [{ uniform: start }, steps] = a.uniform === undefined ? [b, a] : [a, b];
    if (start !== undefined && steps.uniform === undefined && steps.lanes > 1)
      this.spreads.set(result, { start, steps });
  }

  /** Neighbouring elements share one address, and differ in their immediate offsets. */
  private place(memory: Memory, index: Register): Place {
    const { dtype, base } = this.linkage.array(memory);
    // The steps of a strided access are the same at each turn of a loop, so they leave their vector only once.
    const spread = this.spreads.get(index);
    if (spread) return { dtype, base, offset: 0, index: spread.steps, start: spread.start };
    const { term, constant } = this.sumOf(index);
    const offset = constant * bytesPerElement(dtype);
    if (offset >= 0 && offset <= maxImmediateOffset) return { dtype, base, offset, index: term };
    return { dtype, base, offset: 0, index: this.value(index) };
  }

  private expression(result: Register, expression: Expression): Lanes {
    const dtype = nativeTypeOf(result);
    const lanes = result.lanes * this.width;
    const valuesOf = (registers: readonly Register[]): Lanes[] => registers.map((register) => this.value(register));
    switch (expression.kind) {
      case 'literal':
        return literal(dtype, lanes, expression.value);
      case 'scalar':
        return fromParts(dtype, 1, () => this.linkage.scalar(expression.index));
      case 'id':
        return fromParts(dtype, 1, () => (expression.of === 'local' ? integer(0) : this.linkage.item));
      case 'instruction':
        return instruction(expression.name, ...valuesOf(expression.operands));
      case 'maths':
        return this.linkage.call(
          mathsFunction(expression.name, dtype as FloatType, { float64: true }),
          valuesOf(expression.operands),
        )[0];
      case 'call': {
        const results = this.linkage.call(expression.callee, valuesOf(expression.operands));
        this.results.set(result, results);
        return results[0];
      }
      case 'result':
        return this.results.get(expression.operand)![expression.place];
      case 'convert':
        return convert(this.value(expression.operand), dtype);
      case 'bitcast':
        return bitcast(this.value(expression.operand), dtype);
      case 'word':
        return word(this.value(expression.operand), expression.half);
      case 'fromWords':
        return fromWords(this.value(expression.high), this.value(expression.low));
      case 'table':
        return this.table(dtype, expression.values, this.value(expression.index));
      case 'splat': {
        const operand = this.value(expression.operand);
        if (operand.lanes === 1) return splat(dtype, lanes, operand.parts);
        return { ...fromParts(dtype, lanes, () => operand.parts[0]), uniform: laneOf(operand, 0) };
      }
      case 'pack': {
        const operands = valuesOf(expression.operands);
        const known = operands.flatMap((operand) => operand.literal ?? []);
        if (known.length === lanes && lanes >= 4) return literals(dtype, known);
        const picks = expression.operands.flatMap((operand) => this.picks.get(operand) ?? []);
        if (picks.length === lanes) return shuffled(dtype, picks);
        return pack(dtype, lanes, (lane) => operands[lane].parts);
      }
      case 'lane': {
        const pick = { vector: this.value(expression.operand), lane: expression.lane };
        if (dtype !== 'bool' || !pick.vector.wide) this.picks.set(result, pick);
        return fromParts(dtype, 1, () => laneOf(pick.vector, pick.lane));
      }
      case 'any':
        return fromParts(dtype, 1, () => anyTrue(this.value(expression.operand)));
      case 'load': {
        const place = this.place(expression.memory, expression.index);
        if (lanes === byteLanes && isVectorOfBytes(place)) {
          const bytes = this.bytes.keep(result, { code: loadBytes(place), whole: place.dtype === 'uint8' });
          return extendedBytes(bytes, place.dtype, dtype);
        }
        return this.linkage.splattedLoads.has(result) ? loadSplat(place, dtype, 2) : load(place, dtype, lanes);
      }
      case 'read':
        return this.variables.get(expression.variable)!.slot.value;
      default:
        throw new TypeError(`${expression.kind} is for \`legalize\` to rewrite`);
    }
  }

  private table(dtype: NativeType, values: readonly number[], given: Lanes): Lanes {
    let index = given;
    if (this.mask) {
      // A lane that is masked off may hold any index.
      const last = literal('uint32', index.lanes, values.length - 1);
      index = keep(this.assembler, instruction('minimum', bitcast(index, 'uint32'), last));
    }
    return load({ dtype: dtype as ElementType, index, ...this.linkage.table(dtype, values) }, dtype, index.lanes);
  }
}
