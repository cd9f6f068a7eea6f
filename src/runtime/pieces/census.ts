// All that must be known of a long graph before it is cut, found in one pass. Each further pass would cost about as much again.
import { type Node, bytesOf, nextSerial } from '../../expr/node.ts';
import { type Survey, addToSurvey, emptySurvey } from '../survey.ts';

/** Ages are sorted a digit at a time, and those past two digits count as equal. */
const digitBits = 11;
const oldest = 2 ** (2 * digitBits) - 1;
const counts = new Int32Array(2 ** digitBits + 1);

/** Sorts places by one digit of their keys, and keeps the order of equals. */
function byDigit(places: Int32Array, keys: Int32Array, shift: number): Int32Array {
  const mask = 2 ** digitBits - 1;
  const sorted = new Int32Array(places.length);
  counts.fill(0);
  for (let i = 0; i < places.length; i++) counts[((keys[places[i]] >> shift) & mask) + 1]++;
  for (let digit = 1; digit <= mask; digit++) counts[digit] += counts[digit - 1];
  for (let i = 0; i < places.length; i++) sorted[counts[(keys[places[i]] >> shift) & mask]++] = places[i];
  return sorted;
}

export class Census {
  readonly order: readonly Node[];
  readonly operations: number;
  /** The stored arrays that they rest on, and their bytes. */
  readonly arrays: Node[] = [];
  readonly bytes: number;
  readonly survey: Survey = emptySurvey();
  /** By place, a key that rises with the time at which an operation was made, and the places of the operations. */
  private readonly keys: Int32Array;
  private readonly places: Int32Array;

  /** `order` is a post-order whose places are still valid. */
  constructor(order: readonly Node[]) {
    const keys = new Int32Array(order.length);
    const places = new Int32Array(order.length);
    const now = nextSerial();
    let count = 0;
    for (let place = 0; place < order.length; place++) {
      const node = order[place];
      const { inputs } = node;
      if (inputs.length === 0) {
        if (node.value) this.arrays.push(node);
        continue;
      }
      let key = Math.max(oldest - (now - node.serial), 0);
      // An old version that is restored from a newer one was made before its inputs.
      for (let i = 0; i < inputs.length; i++) key = Math.max(key, keys[inputs[i].place]);
      keys[place] = key;
      places[count++] = place;
      addToSurvey(this.survey, node);
    }
    this.order = order;
    this.operations = count;
    this.bytes = this.arrays.reduce((sum, array) => sum + bytesOf(array), 0);
    this.keys = keys;
    this.places = places.subarray(0, count);
  }

  /** The places of the operations, oldest first and each after its inputs. */
  inOrderOfMaking(): Int32Array {
    return byDigit(byDigit(this.places, this.keys, 0), this.keys, digitBits);
  }
}
