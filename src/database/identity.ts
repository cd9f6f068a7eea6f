export const backendNames = ['cuda', 'opencl', 'webgpu', 'webgl', 'cpu'] as const;

/** A way to run kernels. */
export type BackendName = (typeof backendNames)[number];

/** What a driver says of a device, in its own spelling. */
export interface DeviceDescription {
  readonly backend: BackendName;
  readonly name: string;
  readonly vendor: string;
  /** Where the driver tells it: `sm_90`, `gfx1100`, WebGPU's `hopper`. */
  readonly architecture?: string;
  /** An accelerator is OpenCL's name for any other kind, such as an FPGA or its emulator. */
  readonly type: 'gpu' | 'cpu' | 'accelerator';
  /** A GPU interface that runs on the CPU, such as llvmpipe, SwiftShader or PoCL. */
  readonly software: boolean;
}
