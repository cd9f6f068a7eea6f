// What each way of loading the library must be able to do.
export async function exercise({ tensor, explain, useDevice }, backend) {
  await useDevice(backend);
  const a = tensor([1, 2, 3, 4], { shape: [2, 2] });
  const sums = a.matmul(a.T).add(1).sum(1);
  const ranOn = [...new Set(explain(sums).kernels.map((kernel) => kernel.backend))];
  await sums.toHost();
  return { ranOn, sums: sums.toArray() };
}

/** Lets a worker be asked for an exercise. */
export function answer(lf) {
  globalThis.onmessage = ({ data }) => exercise(lf, data).then(postMessage, (error) => postMessage(String(error)));
}

export function ask(worker, backend) {
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message ?? 'the worker did not load'));
    worker.postMessage(backend);
  });
}
