// A kernel as a wasm module. Its `run(first, end, thread)` runs those items, with the arguments that layout.ts describes.
import { type DType, bytesPerElement } from '../../core/dtype.ts';
import type { Kernel, KernelFunction, MathsFunction, Memory } from '../../kernel/ir.ts';
import { mathsFunction } from '../../kernel/maths/index.ts';
import { bufferGranularity } from '../device.ts';
import { splattedLoads, splitInvariant, statementCount } from './analysis.ts';
import { Assembler, type Code, call, encodeModule, get, i32, integer, offsetBy, set } from './assembler.ts';
import { type Lanes, bytesOf, fromParts, typeOf } from './lanes.ts';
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

/** Statements of maths functions, times their parts, that one kernel inlines. The rest are calls, to bound its size. */
const inlineBudget = 6000;
/** The widest call of a function that is not inlined. */
const callLanes = 4;

export function assemble(kernel: Kernel, sharedMemory: boolean): Binary {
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
  private readonly kernel: Kernel;
  private readonly scratchOffsets: Record<'local' | 'private', number[]>;
  private readonly tableOffsets = new Map<readonly number[], number>();
  private readonly functionIndices = new Map<string, number>();
  private inlined = 0;

  constructor(kernel: Kernel) {
    this.kernel = kernel;
    const reserve = ({ dtype, length }: Kernel['locals'][number]): number => {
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
    const { buffers, scalars, locals, privates, body } = this.kernel;
    const slots: Code[] = [];
    const argument = (slot: number, dtype: DType): Code => {
      const value = [integer(0), elementOpcodes[dtype].load, offsetBy(slotBytes * slot)];
      return (slots[slot] ??= assembler.keepOnEntry(typeOf(dtype, 1), value));
    };
    const scratch: Code[] = [];
    const array = ({ space, index }: Memory): { dtype: DType; base: Code } => {
      if (space === 'buffer') return { dtype: buffers[index].dtype, base: argument(firstBufferSlot + index, 'uint32') };
      const offset = this.scratchOffsets[space][index];
      const own = [get(2), integer(this.scratchBytes), opcodeOf('mul', 'int32', 1), integer(offset), op.add];
      const base = (scratch[offset] ??= assembler.keepOnEntry(i32, [argument(scratchSlot, 'uint32'), own, op.add]));
      return { dtype: (space === 'local' ? locals : privates)[index].dtype, base };
    };
    const linkage: Linkage = {
      assembler,
      item: get(0),
      splattedLoads: splattedLoads(body),
      scalar: (index) => argument(firstBufferSlot + buffers.length + index, scalars[index]),
      array,
      table: (dtype, values) => ({ base: argument(tablesSlot, 'uint32'), offset: this.tableOffset(dtype, values) }),
      maths: (name, operands) => this.maths(linkage, name, operands),
    };
    return linkage;
  }

  private tableOffset(dtype: DType, values: readonly number[]): number {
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
  private maths(linkage: Linkage, name: MathsFunction, operands: readonly Lanes[]): Lanes {
    const { assembler } = linkage;
    const { dtype, lanes, parts } = operands[0];
    const definition = mathsFunction(name, dtype === 'float64' ? dtype : 'float32', { float64: true });
    const result = createSlot(assembler, dtype, lanes);
    const size = statementCount(definition.body) * parts.length;
    if (this.inlined + size <= inlineBudget) {
      this.inlined += size;
      assembler.scoped(() => assembler.emit(assignment(result, inline(linkage, definition, operands))));
      return result.value;
    }
    const width = Math.min(lanes, callLanes);
    const index = this.functionIndex(name, definition, width);
    const count = (parts.length * width) / lanes;
    for (let first = 0; first < parts.length; first += count) {
      const inputs = operands.map((operand) => operand.parts.slice(first, first + count));
      const outputs = result.locals.slice(first, first + count).map((local) => set(local, []));
      assembler.emit(inputs, call(index), outputs.reverse());
    }
    return result.value;
  }

  private functionIndex(name: MathsFunction, definition: KernelFunction, lanes: number): number {
    const { dtype } = definition.result;
    const key = `${name} ${dtype} ${lanes}`;
    let index = this.functionIndices.get(key);
    if (index === undefined) {
      let parameter = 0;
      const operands = definition.parameters.map(() => fromParts(dtype, lanes, () => get(parameter++)));
      const types = operands[0].parts.map(() => typeOf(dtype, lanes));
      const parameters = operands.flatMap(() => types);
      const assembler = new Assembler(parameters, types);
      index = this.functions.push(assembler) - 1;
      this.functionIndices.set(key, index);
      assembler.emit(inline(this.linkage(assembler), definition, operands).parts);
    }
    return index;
  }
}

function inline(linkage: Linkage, definition: KernelFunction, operands: readonly Lanes[]): Lanes {
  const writer = new BodyWriter(linkage, operands[0].lanes);
  definition.parameters.forEach((parameter, i) => writer.bind(parameter, operands[i]));
  writer.block(definition.body);
  return writer.value(definition.result);
}
