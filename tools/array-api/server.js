// Holds the arrays of linfuse_bridge.py. It answers each line of JSON on standard input with one on standard output.
import { createInterface } from 'node:readline';
import * as lf from '../../dist/index.js';

await lf.useDevice('cpu');

const held = new Map();
let lastId = 0;

const mapValues = (record, change) => Object.fromEntries(Object.entries(record).map(([k, v]) => [k, change(v)]));

// Floats travel as their bits and large integers as digits, because JSON would lose NaN, infinities, -0 and low digits.
const bytes = Buffer.alloc(8);

function decode(value) {
  if (value === null) return undefined;
  if (Array.isArray(value)) return value.map(decode);
  if (typeof value !== 'object') return value;
  if ('array' in value) return held.get(value.array);
  if ('bits' in value) return Buffer.from(value.bits, 'hex').readDoubleBE();
  if ('digits' in value) return BigInt(value.digits);
  if ('null' in value) return null;
  return mapValues(value.record, decode);
}

function encode(value) {
  if (value === undefined || value === null) return null;
  if (typeof value === 'bigint') return { digits: String(value) };
  if (typeof value === 'number' && (!Number.isSafeInteger(value) || Object.is(value, -0))) {
    bytes.writeDoubleBE(value);
    return { bits: bytes.toString('hex') };
  }
  if (typeof value !== 'object') return value;
  if (Array.isArray(value)) return value.map(encode);
  if (!(value instanceof lf.Tensor)) return { record: mapValues(value, encode) };
  // The suite assigns to any array, and a view refuses that.
  held.set(++lastId, value.clone());
  return { array: lastId, shape: value.shape, dtype: value.dtype };
}

const exported = (path) => path.split('.').reduce((owner, name) => owner?.[name], lf);

function member(owner, name, args) {
  if (!(name in owner)) throw new lf.LinfuseError(`${owner.constructor.name} has no member ${name}`);
  return typeof owner[name] === 'function' ? owner[name](...args) : owner[name];
}

const requests = {
  has: (path) => typeof exported(path) === 'function',
  call: (path, args) => exported(path)(...args),
  member,
  update: (target, name, value) => void target[name](value),
  assign: (target, index, value) => void target.at(...index).assign(value),
  backend: () => lf.currentDevice().backend,
};

for await (const line of createInterface({ input: process.stdin })) {
  const { request, args, released } = JSON.parse(line);
  let reply;
  try {
    reply = { value: encode(requests[request](...decode(args))) };
  } catch (error) {
    const expected = error instanceof lf.LinfuseError;
    reply = expected
      ? { error: error.name, message: error.message }
      : { error: 'Crash', message: String(error?.stack) };
  }
  for (const id of released) held.delete(id);
  process.stdout.write(`${JSON.stringify(reply)}\n`);
}
