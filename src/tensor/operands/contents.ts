// Deep equality, as in Jest's and Vitest's `toEqual` or Node's `assert`, compares own properties. A tensor's only one is
// this view, which computes the values when they are asked for. A proxy costs next to nothing to make, unlike an own getter.

interface Readable {
  readonly dtype: unknown;
  readonly shape: unknown;
  data(): unknown;
}

function contentsOf(tensor: Readable): object {
  return {
    dtype: tensor.dtype,
    shape: tensor.shape,
    get values() {
      return tensor.data();
    },
  };
}

/** Not the tensor itself: Node's `inspect` reads element 0 of a proxy's target. Nor a literal, as `inputsOf` explains. */
class Target {
  declare readonly tensor: Readable;

  constructor(tensor: Readable) {
    this.tensor = tensor;
  }
}

const traps: ProxyHandler<Target> = {
  get: ({ tensor }, key) => Reflect.get(contentsOf(tensor), key),
  has: ({ tensor }, key) => Reflect.has(contentsOf(tensor), key),
  ownKeys: ({ tensor }) => Reflect.ownKeys(contentsOf(tensor)),
  getOwnPropertyDescriptor: ({ tensor }, key) => Reflect.getOwnPropertyDescriptor(contentsOf(tensor), key),
  getPrototypeOf: () => Object.prototype,
};

/** Looks like `{ dtype, shape, values }` of a tensor, as it is now. */
export function viewOfContents(tensor: object): object {
  return new Proxy(new Target(tensor as Readable), traps);
}
