// A kernel as a wasm module. Its `run(first, end, thread)` runs those items, with the arguments that layout.ts describes.
import { bytesPerElement } from '../../core/dtype.ts';
import type { KernelFunction, Memory } from '../../kernel/ir.ts';
import { type LegalKernel, type NativeType, arrayOf, nativeTypeOf } from '../../kernel/legalize/native.ts';
import { bufferGranularity } from '../device.ts';
import type { ElementType } from './access.ts';
import { splattedLoads, splitInvariant, statementCount } from './analysis.ts';
import {
  Assembler,
  type Code,
  type ValueType,
  call,
  encodeModule,
  get,
  i32,
  integer,
  offsetBy,
  set,
} from './assembler.ts';
import { type Lanes, bytesOf, fromParts, maskAs, typeOf } from './lanes.ts';
import { firstBufferSlot, scratchSlot, slotBytes, tablesSlot } from './layout.ts';
import { BodyWriter, type Linkage, assignment, createSlot } from './lowering.ts';
import { elementOpcodes, op, opcodeOf } from './opcodes.ts';

export interface Binary {
  readonly code: Uint8Array<ArrayBuffer>;
  /** The kernel's tables, which the driver puts in memory. */
  readonly tables: Uint8Array;
  /** What each thread needs for the arrays of the item that it is running. */
  readonly scratchBytes: number;
}

/** Statements of functions, times their parts, that one kernel inlines. The rest are calls, to bound its size. */
const inlineBudget = 6000;
/** The widest call of a function that is not inlined. */
const callLanes = 4;

export function assemble(kernel: LegalKernel, sharedMemory: boolean): Binary {
  const writer = new ModuleWriter(kernel);
  writer.writeKernel();
  return {
    code: encodeModule(writer.functions, sharedMemory ? 'shared' : 'private'),
    tables: new Uint8Array(writer.tables),
    scratchBytes: writer.scratchBytes,
  };
}

class ModuleWriter {
  readonly functions: Assembler[] = [];
  readonly tables: number[] = [];
  scratchBytes = 0;
  private readonly kernel: LegalKernel;
  private readonly scratchOffsets: Record<'local' | 'private', number[]>;
  private readonly tableOffsets = new Map<readonly number[], number>();
  private readonly functionIndices = new Map<string, number>();
  private inlined = 0;

  constructor(kernel: LegalKernel) {
    this.kernel = kernel;
    const reserve = ({ dtype, length }: LegalKernel['locals'][number]): number => {
      const offset = this.scratchBytes;
      this.scratchBytes +=
        Math.ceil((Math.max(length, 1) * bytesPerElement(dtype)) / bufferGranularity) * bufferGranularity;
      return offset;
    };
    this.scratchOffsets = { local: kernel.locals.map(reserve), private: kernel.privates.map(reserve) };
  }

  writeKernel(): void {
    const [item, end] = [0, 1];
    const assembler = new Assembler([i32, i32, i32], []);
    this.functions.push(assembler);
    const writer = new BodyWriter(this.linkage(assembler), 1);
    const { invariant, perItem } = splitInvariant(this.kernel);
    writer.block(invariant);
    assembler.doWhile(() => {
      writer.item(perItem);
      return [set(item, [get(item), integer(1), op.add]), get(item), get(end), opcodeOf('lt', 'int32', 1)];
    });
  }

  private linkage(assembler: Assembler): Linkage {
    const { buffers, scalars, body } = this.kernel;
    const slots: Code[] = [];
    const argument = (slot: number, dtype: NativeType): Code => {
      const value = [integer(0), elementOpcodes[dtype].load, offsetBy(slotBytes * slot)];
      return (slots[slot] ??= assembler.keepOnEntry(typeOf(dtype, 1), value));
    };
    const scratch: Code[] = [];
    const array = (memory: Memory): { dtype: ElementType; base: Code } => {
      const { space, index } = memory;
      const dtype = arrayOf(this.kernel, memory).dtype as ElementType;
      if (space === 'buffer') return { dtype, base: argument(firstBufferSlot + index, 'uint32') };
      const offset = this.scratchOffsets[space][index];
      const own = [get(2), integer(this.scratchBytes), opcodeOf('mul', 'int32', 1), integer(offset), op.add];
      const base = (scratch[offset] ??= assembler.keepOnEntry(i32, [argument(scratchSlot, 'uint32'), own, op.add]));
      return { dtype, base };
    };
    const linkage: Linkage = {
      assembler,
      item: get(0),
      splattedLoads: splattedLoads(body),
      scalar: (index) => argument(firstBufferSlot + buffers.length + index, scalars[index]),
      array,
      table: (dtype, values) => ({ base: argument(tablesSlot, 'uint32'), offset: this.tableOffset(dtype, values) }),
      call: (callee, operands) => this.call(linkage, callee, operands),
    };
    return linkage;
  }

  private tableOffset(dtype: NativeType, values: readonly number[]): number {
    let offset = this.tableOffsets.get(values);
    if (offset === undefined) {
      while (this.tables.length % 8) this.tables.push(0);
      offset = this.tables.length;
      for (const byte of bytesOf(dtype, values)) this.tables.push(byte);
      this.tableOffsets.set(values, offset);
    }
    return offset;
  }

  /** V8 does not inline wasm calls, and a call spills every vector, so functions are inlined here while they fit. */
  private call(linkage: Linkage, callee: KernelFunction, operands: readonly Lanes[]): Lanes[] {
    const { assembler } = linkage;
    const { lanes, parts } = operands[0];
    const results = callee.results.map((result) => createSlot(assembler, nativeTypeOf(result), lanes));
    const size = statementCount(callee.body) * parts.length;
    if (this.inlined + size <= inlineBudget) {
      this.inlined += size;
      assembler.scoped(() =>
        inline(linkage, callee, operands).forEach((value, i) => assembler.emit(assignment(results[i], value))),
      );
      return results.map((result) => result.value);
    }
    const width = Math.min(lanes, callLanes);
    const index = this.functionIndex(callee, width);
    for (let first = 0; first < lanes; first += width) {
      const piece = <Part>(all: readonly Part[]): Part[] =>
        all.slice((first / lanes) * all.length, ((first + width) / lanes) * all.length);
      const inputs = operands.map((operand) => piece(asArgument(operand).parts));
      const outputs = results.flatMap(({ locals }) => piece(locals)).map((local) => set(local, []));
      assembler.emit(inputs, call(index), outputs.reverse());
    }
    return results.map((result) => result.value);
  }

  private functionIndex(callee: KernelFunction, lanes: number): number {
    const key = `${callee.name} ${lanes}`;
    let index = this.functionIndices.get(key);
    if (index === undefined) {
      let parameter = 0;
      const operands = callee.parameters.map((register) =>
        fromParts(nativeTypeOf(register), lanes, () => get(parameter++)),
      );
      const results = callee.results.map((register) => fromParts(nativeTypeOf(register), lanes, () => []));
      const typesOf = (values: readonly Lanes[]): ValueType[] =>
        values.flatMap(({ dtype, parts }) => parts.map(() => typeOf(dtype, lanes)));
      const assembler = new Assembler(typesOf(operands), typesOf(results));
      index = this.functions.push(assembler) - 1;
      this.functionIndices.set(key, index);
      assembler.emit(inline(this.linkage(assembler), callee, operands).map((value) => asArgument(value).parts));
    }
    return index;
  }
}

/** A mask passes between functions in narrow lanes. */
function asArgument(value: Lanes): Lanes {
  return value.dtype === 'bool' ? maskAs(value, false) : value;
}

function inline(linkage: Linkage, callee: KernelFunction, operands: readonly Lanes[]): Lanes[] {
  const writer = new BodyWriter(linkage, operands[0].lanes);
  callee.parameters.forEach((parameter, i) => writer.bind(parameter, operands[i]));
  writer.block(callee.body);
  return callee.results.map((result) => writer.value(result));
}
