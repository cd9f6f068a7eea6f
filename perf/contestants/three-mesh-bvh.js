// three-mesh-bvh at its best: a tree by the surface area heuristic, `raycastFirst` with one Ray that is used again, and a
// thread for each core, which take chunks of rays from a shared counter.
import { once } from 'node:events';
import { availableParallelism } from 'node:os';
import { Worker, isMainThread, parentPort, workerData } from 'node:worker_threads';
import { digestOf } from '../digest.js';
import { hostInputs } from '../inputs.js';
import { requirePeer } from './missing.js';

const raysPerChunk = 1024;

function geometryOf({ vertices, faces }) {
  const { BufferAttribute, BufferGeometry } = requirePeer('three');
  return new BufferGeometry()
    .setAttribute('position', new BufferAttribute(vertices, 3))
    .setIndex(new BufferAttribute(faces, 1));
}

function shared(array) {
  const copy = new array.constructor(new SharedArrayBuffer(array.byteLength));
  copy.set(array);
  return copy;
}

function serveRays({ mesh, tree, origins, directions, distances, counter }) {
  const { DoubleSide, Ray } = requirePeer('three');
  const bvh = requirePeer('three-mesh-bvh').MeshBVH.deserialize(tree, geometryOf(mesh));
  const ray = new Ray();
  parentPort.on('message', () => {
    for (let first; (first = Atomics.add(counter, 0, raysPerChunk)) < distances.length;) {
      for (let i = first; i < Math.min(first + raysPerChunk, distances.length); i++) {
        ray.origin.fromArray(origins, 3 * i);
        ray.direction.fromArray(directions, 3 * i).normalize();
        distances[i] = bvh.raycastFirst(ray, DoubleSide)?.distance ?? Infinity;
      }
    }
    parentPort.postMessage('done');
  });
}

export function prepare(workload, task) {
  const { MeshBVH, SAH } = requirePeer('three-mesh-bvh');
  const { vertices, faces } = workload.mesh();
  const mesh = { vertices: shared(vertices), faces: shared(faces) };
  const bvh = new MeshBVH(geometryOf(mesh), { strategy: SAH, targetLeafSize: 1, useSharedArrayBuffer: true });
  const tree = MeshBVH.serialize(bvh, { cloneBuffers: false });
  const [origins, directions, distances, counter] = [
    ...hostInputs(task),
    new Float32Array(task.resultSize),
    new Int32Array(1),
  ].map(shared);
  const threads = (task.device.backend === 'cpu' && task.device.threads) || availableParallelism();
  const options = { workerData: { mesh, tree, origins, directions, distances, counter } };
  const workers = Array.from({ length: threads }, () => new Worker(new URL(import.meta.url), options));
  return {
    async batch(calls) {
      for (let i = 0; i < calls; i++) {
        Atomics.store(counter, 0, 0);
        for (const worker of workers) worker.postMessage('cast');
        await Promise.all(workers.map((worker) => once(worker, 'message')));
      }
    },
    digest: () => digestOf(distances),
    note: () => `${threads} ${threads === 1 ? 'thread' : 'threads'}`,
  };
}

if (!isMainThread) serveRays(workerData);
