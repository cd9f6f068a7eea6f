// The WebAssembly binary format, as far as kernels need it.

/** Bytes of instructions, nested freely so that pieces compose without copying. */
export type Code = number | readonly Code[];

export const i32 = 0x7f;
export const f32 = 0x7d;
export const f64 = 0x7c;
export const v128 = 0x7b;
export type ValueType = typeof i32 | typeof f32 | typeof f64 | typeof v128;

export const pageBytes = 65536;
export const maxPages = 65536;

/** LEB128. */
export function unsigned(value: number): Code {
  return value < 0x80 ? value : [(value & 0x7f) | 0x80, unsigned(value >>> 7)];
}

function signed(value: number): Code {
  return value >= -0x40 && value < 0x40 ? value & 0x7f : [(value & 0x7f) | 0x80, signed(value >> 7)];
}

export const integer = (value: number): Code => [0x41, signed(value | 0)];
export const get = (local: number): Code => [0x20, unsigned(local)];
export const set = (local: number, value: Code): Code => [value, 0x21, unsigned(local)];
export const call = (index: number): Code => [0x10, unsigned(index)];

/** The immediate of a load or a store. Its alignment is only a hint, but an atomic must give exactly this one. */
export const offsetBy = (bytes: number, alignment: number = 4): Code => [Math.log2(alignment), unsigned(bytes)];

function flatten(code: Code, bytes: number[]): number[] {
  if (typeof code === 'number') bytes.push(code);
  else for (let i = 0; i < code.length; i++) flatten(code[i], bytes);
  return bytes;
}

/** One function under construction. */
export class Assembler {
  readonly parameters: readonly ValueType[];
  readonly results: readonly ValueType[];
  private readonly types: ValueType[];
  private readonly entry: number[] = [];
  private readonly body: number[] = [];
  private readonly taken: number[] = [];
  /** Blocks, loops and `if`s that are open. */
  private depth = 0;
  private readonly spare: Record<ValueType, number[]> = { [i32]: [], [f32]: [], [f64]: [], [v128]: [] };

  constructor(parameters: readonly ValueType[], results: readonly ValueType[]) {
    this.parameters = parameters;
    this.results = results;
    this.types = [...parameters];
  }

  emit(...code: Code[]): void {
    flatten(code, this.body);
  }

  /** A local that lasts to the end of the enclosing `scoped`. */
  local(type: ValueType): number {
    const local = this.spare[type].pop() ?? this.types.push(type) - 1;
    this.taken.push(local);
    return local;
  }

  /** Computes a value now, and returns the code that reads it. */
  keep(type: ValueType, value: Code): Code {
    const local = this.local(type);
    this.emit(set(local, value));
    return get(local);
  }

  /** Computes a value on entry to the function, and returns the code that reads it. */
  keepOnEntry(type: ValueType, value: Code): Code {
    const local = this.types.push(type) - 1;
    flatten(set(local, value), this.entry);
    return get(local);
  }

  /** Reuses the locals of `body` afterwards: compilers spend time on every local at every branch. */
  scoped(body: () => void): void {
    const mark = this.taken.length;
    body();
    for (const local of this.taken.splice(mark)) this.spare[this.types[local]].push(local);
  }

  /** `body` gets the label that leaves it. */
  if(condition: Code, body: (label: number) => void): void {
    this.construct([condition, 0x04], body);
  }

  block(body: (label: number) => void): void {
    this.construct(0x02, body);
  }

  /** Runs `body`, and again while the condition that it returns holds. V8 hoists invariants only from such a loop. */
  doWhile(body: () => Code): void {
    this.construct(0x03, () => this.emit(body(), 0x0d, 0));
  }

  leave(label: number): void {
    this.emit(0x0c, unsigned(this.depth - label));
  }

  private construct(head: Code, body: (label: number) => void): void {
    this.emit(head, 0x40);
    const label = ++this.depth;
    this.scoped(() => body(label));
    this.depth--;
    this.emit(0x0b);
  }

  encode(): Code {
    const locals = this.types.slice(this.parameters.length).map((type) => [1, type]);
    return sized([list(locals), this.entry, this.body, 0x0b]);
  }
}

function list(items: readonly Code[]): Code {
  return [unsigned(items.length), items];
}

function sized(code: Code): Code {
  return list(flatten(code, []));
}

function name(text: string): Code {
  return list([...text].map((letter) => letter.charCodeAt(0)));
}

/** A module that imports `host.memory`, if it has a memory, and exports its first function as `run`. */
export function encodeModule(
  functions: readonly Assembler[],
  memory: 'shared' | 'private' | 'none',
): Uint8Array<ArrayBuffer> {
  const section = (id: number, items: readonly Code[]): Code => [id, sized(list(items))];
  const types = functions.map(({ parameters, results }) => [0x60, list(parameters), list(results)]);
  const typeIndices = functions.map((_, index) => unsigned(index));
  const bodies = functions.map((assembler) => assembler.encode());
  const module = [
    [0x00, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
    section(1, types),
    section(
      2,
      memory === 'none' ? [] : [[name('host'), name('memory'), 2, memory === 'shared' ? 3 : 1, 1, unsigned(maxPages)]],
    ),
    section(3, typeIndices),
    section(7, [[name('run'), 0, 0]]),
    section(10, bodies),
  ];
  return new Uint8Array(flatten(module, []));
}
