// JavaScript takes `x[0] = 5` for a new property and reads `x[0]` as undefined, and sloppy code drops `x.shape = [4]`.
// On an array of this library each would be a wrong answer with no sign of it.
import { DTypeError } from './errors.ts';

/** What numbers, NumPy's text, lists, spans and tensors become as keys. A name that a program adds does not match. */
const indexKey = /^(?:[-+]?[\d:.]|(?:true|false|None|NaN|Infinity)\b|\[object |\w+\()/;

/** For the getters that a subclass adds to a guarded class. */
export function refuseAssignmentToGetters(prototype: object, what: string): void {
  for (const [name, descriptor] of Object.entries(Object.getOwnPropertyDescriptors(prototype))) {
    if (!descriptor.get || descriptor.set) continue;
    const set = (): never => {
      throw new DTypeError(`${name} of ${what} cannot be set: operations give new values, and leave this one alone`);
    };
    Object.defineProperty(prototype, name, { set });
  }
}

/**
 * Makes `Array.from(x)` and `new Float32Array(x)` throw, which would be empty: they convert its `length`. An iterator that
 * throws would do too, but deep equality in test runners calls any that it finds.
 */
export function refuseListing(prototype: object, message: string): void {
  const refuse = (): never => {
    throw new DTypeError(message);
  };
  const length = { value: Object.freeze({ [Symbol.toPrimitive]: refuse }) };
  Object.setPrototypeOf(prototype, Object.create(Object.getPrototypeOf(prototype), { length }));
}

/**
 * Makes `x[index]`, `x[index] = value` and assignment to a getter throw, on the instances of a class. A proxy ends their
 * prototype chain, so it sees only the properties that they lack: methods and class fields never reach it.
 */
export function guardProperties(prototype: object, what: string, wayOut: string): void {
  refuseAssignmentToGetters(prototype, what);
  const parent: object = Object.getPrototypeOf(prototype);
  if (parent !== Object.prototype) return guardProperties(parent, what, wayOut);
  const checked = (key: string | symbol): string | symbol => {
    if (typeof key === 'symbol' || !indexKey.test(key)) return key;
    throw new DTypeError(`brackets do not index ${what}: ${wayOut}`);
  };
  const traps: ProxyHandler<object> = {
    get: (target, key, receiver) => Reflect.get(target, checked(key), receiver),
    set: (target, key, value, receiver) => Reflect.set(target, checked(key), value, receiver),
  };
  Object.setPrototypeOf(prototype, new Proxy({}, traps));
}
