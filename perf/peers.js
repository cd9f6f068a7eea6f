// Who runs beside which device. `needs` is the member of a workload that holds the peer's version of it.
const isCpu = (device) => device.backend === 'cpu';

export const isGpu = (device) => device.type === 'gpu' && !device.software;
export const isNvidia = (device) => isGpu(device) && /nvidia/i.test(`${device.vendor} ${device.name}`);

const torch = {
  needs: 'python',
  python: 'torch_peer.py',
  beside: (device, named) => (isNvidia(device) && (named || device.backend !== 'webgl')) || (named && isCpu(device)),
};

export const peers = [
  { name: 'loop', needs: 'loop', module: 'loop.js', beside: (device, named) => named || !isNvidia(device) },
  { name: 'numpy', needs: 'python', python: 'numpy_peer.py', beside: isCpu },
  { name: 'torch', ...torch },
  { name: 'torch-compile', ...torch },
  { name: 'scipy', needs: 'solver', python: 'cg_peer.py', beside: isCpu },
  { name: 'cupy', needs: 'solver', python: 'cg_peer.py', beside: isNvidia },
  { name: 'gpu.js', needs: 'gpujs', module: 'gpu-js.js', beside: ({ backend }) => backend === 'webgl' },
  { name: 'gpu.js-unfused', needs: 'gpujsUnfused', module: 'gpu-js.js', beside: ({ backend }) => backend === 'webgl' },
  { name: 'tfjs-wasm', needs: 'tfjs', module: 'tfjs.js', beside: isCpu },
  { name: 'tfjs-cpu', needs: 'tfjs', module: 'tfjs.js', beside: isCpu },
  { name: 'jax-js', needs: 'jax', module: 'jax-js.js', beside: isCpu },
  { name: 'ml-matrix', needs: 'mlMatrix', module: 'ml-matrix.js', beside: isCpu },
  {
    name: 'hand-written',
    needs: 'handWritten',
    module: 'hand-written.js',
    beside: ({ backend }) => backend === 'cuda' || backend === 'opencl',
  },
  { name: 'three-mesh-bvh', needs: 'mesh', module: 'three-mesh-bvh.js', beside: () => true },
  { name: 'node', needs: 'scripts', module: 'script.js', beside: isCpu },
];

/** `chosen` lists the peers that were asked for by name, if any were. */
export function peersFor(workload, device, chosen) {
  return peers.filter(
    ({ name, needs, beside }) =>
      needs in workload &&
      (workload.peers?.includes(name) ?? true) &&
      (chosen?.includes(name) ?? true) &&
      beside(device, chosen !== undefined),
  );
}
