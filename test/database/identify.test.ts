import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { describeRenderer } from '../../src/backends/webgl/context.ts';
import { identify, neighbouringArchitectures } from '../../src/database/architectures.ts';
import type { BackendName } from '../../src/database/identity.ts';

type Identity = [name: string, vendor: string | undefined, architecture: string | undefined];

// prettier-ignore
const drivers: [BackendName, name: string, vendor: string, architecture: string | undefined, Identity][] = [
  ['cuda', 'NVIDIA H100 80GB HBM3', 'NVIDIA', 'sm_90', ['nvidia h100 80gb hbm3', 'nvidia', 'hopper']],
  ['cuda', 'Tesla T4', 'NVIDIA', 'sm_75', ['tesla t4', 'nvidia', 'turing']],
  ['cuda', 'NVIDIA A100-SXM4-40GB', 'NVIDIA', 'sm_80', ['nvidia a100-sxm4-40gb', 'nvidia', 'ampere']],
  ['cuda', 'NVIDIA GeForce RTX 5090', 'NVIDIA', 'sm_120', ['nvidia geforce rtx 5090', 'nvidia', 'blackwell']],
  ['opencl', 'NVIDIA H100 80GB HBM3', 'NVIDIA Corporation', 'sm_90', ['nvidia h100 80gb hbm3', 'nvidia', 'hopper']],
  ['opencl', 'TITAN X (Pascal)', 'NVIDIA Corporation', 'sm_61', ['titan x', 'nvidia', 'pascal']],
  ['opencl', 'gfx90a:sramecc+:xnack-', 'Advanced Micro Devices, Inc.', 'gfx90a', ['gfx90a:sramecc+:xnack-', 'amd', 'cdna']],
  ['opencl', 'gfx1201', 'Advanced Micro Devices, Inc.', 'gfx1201', ['gfx1201', 'amd', 'rdna4']],
  ['opencl', 'Ellesmere', 'Advanced Micro Devices, Inc.', undefined, ['ellesmere', 'amd', 'gcn']],
  ['opencl', 'AMD Radeon Graphics (radeonsi, polaris10, ACO, DRM 3.64)', 'AMD', undefined, ['amd radeon graphics', 'amd', 'gcn']],
  ['opencl', 'Intel(R) HD Graphics 530', 'Intel(R) Corporation', undefined, ['intel hd graphics 530', 'intel', 'gen9']],
  ['opencl', 'Intel(R) HD Graphics 5500 BroadWell U-Processor GT2', 'Intel', undefined, ['intel hd graphics 5500 broadwell u-processor gt2', 'intel', undefined]],
  ['opencl', 'Intel(R) Arc(TM) A770 Graphics', 'Intel(R) Corporation', undefined, ['intel arc a770 graphics', 'intel', 'xe-hpg']],
  ['opencl', 'Apple M1 Pro', 'Apple', undefined, ['apple m1 pro', 'apple', 'm1']],
  ['opencl', 'Mali-T760', 'ARM', undefined, ['mali-t760', 'arm', 'midgard']],
  ['opencl', 'QUALCOMM Adreno(TM)', 'QUALCOMM', undefined, ['qualcomm adreno', 'qualcomm', undefined]],
  ['webgpu', 'NVIDIA GeForce RTX 4090', 'nvidia', 'lovelace', ['nvidia geforce rtx 4090', 'nvidia', 'ada']],
  ['webgpu', 'amd rdna-2', 'amd', 'rdna-2', ['amd rdna-2', 'amd', 'rdna2']],
  ['webgpu', 'intel gen-12-lp', 'intel', 'gen-12-lp', ['intel gen-12-lp', 'intel', 'xe-lp']],
  ['webgpu', 'apple common-3', 'apple', 'common-3', ['apple common-3', 'apple', undefined]],
  ['webgpu', 'arm valhall', 'arm', 'valhall', ['arm valhall', 'arm', 'valhall']],
  ['webgpu', 'qualcomm adreno-7xx', 'qualcomm', 'adreno-7xx', ['qualcomm adreno-7xx', 'qualcomm', 'adreno7']],
  ['webgpu', 'Microsoft Direct3D12 (AMD Radeon(TM) 780M)', 'amd', undefined, ['amd radeon 780m', 'amd', 'rdna3']],
  ['webgpu', 'SwiftShader Device (Subzero)', 'google', 'swiftshader', ['swiftshader device', 'swiftshader', undefined]],
];

// prettier-ignore
const renderers: [string, Identity][] = [
  ['ANGLE (NVIDIA, Vulkan 1.3.277 (NVIDIA NVIDIA H100 80GB HBM3 (0x00002330)), NVIDIA)', ['nvidia h100 80gb hbm3', 'nvidia', 'hopper']],
  ['ANGLE (NVIDIA, NVIDIA GeForce RTX 3060 (0x00002484) Direct3D11 vs_5_0 ps_5_0, D3D11)', ['nvidia geforce rtx 3060', 'nvidia', 'ampere']],
  ['ANGLE (NVIDIA Corporation, NVIDIA GeForce RTX 4080 SUPER/PCIe/SSE2, OpenGL 4.5.0)', ['nvidia geforce rtx 4080 super', 'nvidia', 'ada']],
  ['ANGLE (NVIDIA GeForce GTX 750 Direct3D11 vs_5_0 ps_5_0)', ['nvidia geforce gtx 750', 'nvidia', 'maxwell']],
  ['ANGLE (AMD, AMD Radeon RX 580 (POLARIS10), OpenGL 4.6)', ['amd radeon rx 580', 'amd', 'gcn']],
  ['ANGLE (AMD, AMD Radeon(TM) RX Vega 10 Graphics (0x000015D8) Direct3D11 vs_5_0 ps_5_0, D3D11)', ['amd radeon rx vega 10 graphics', 'amd', 'gcn']],
  ['ANGLE (AMD, AMD Radeon Graphics (radeonsi, raphael_mendocino, LLVM 20.1.2, DRM 3.64, 6.17.0), OpenGL 4.6 (Core Profile) Mesa 25.2)', ['amd radeon graphics', 'amd', 'rdna2']],
  ['AMD Radeon Pro W7800 48GB (radeonsi, navi31, LLVM 20.1.2, DRM 3.64, 6.8.0-65-generic)', ['amd radeon pro w7800 48gb', 'amd', 'rdna3']],
  ['ANGLE (Intel(R) HD Graphics 620 Direct3D11 vs_5_0 ps_5_0, D3D11-27.20.100.8681)', ['intel hd graphics 620', 'intel', 'gen9']],
  ['ANGLE (Intel, Intel(R) HD Graphics 620 Direct3D11 vs_5_0 ps_5_0, D3D11-27.20.100.8681)', ['intel hd graphics 620', 'intel', 'gen9']],
  ['ANGLE (Intel, Mesa Intel(R) UHD Graphics 770 (ADL-S GT1), OpenGL ES 3.2)', ['intel uhd graphics 770', 'intel', 'xe-lp']],
  ['ANGLE (Intel, Mesa Intel(R) Graphics (RPL-S), OpenGL 4.6)', ['intel graphics', 'intel', 'xe-lp']],
  ['ANGLE (Apple, ANGLE Metal Renderer: Apple M4 Pro, Unspecified Version)', ['apple m4 pro', 'apple', 'm4']],
  ['ANGLE (ARM, Mali-G52, OpenGL ES 3.2)', ['mali-g52', 'arm', 'bifrost']],
  ['ANGLE (ARM, Immortalis-G715, OpenGL ES 3.2)', ['immortalis-g715', 'arm', 'valhall']],
  ['Mali-G68 MP2', ['mali-g68 mp2', 'arm', 'valhall']],
  ['ANGLE (Qualcomm, Adreno (TM) 630, OpenGL ES 3.2)', ['adreno 630', 'qualcomm', 'adreno6']],
  ['ANGLE (Qualcomm, Vulkan 1.3.284 (Adreno (TM) 710 (0x07010000)), Qualcomm Driver)', ['adreno 710', 'qualcomm', 'adreno7']],
  ['ANGLE (Qualcomm, Qualcomm(R) Adreno(TM) X1-85 GPU (0x36334330) Direct3D11 vs_5_0 ps_5_0, D3D11)', ['qualcomm adreno x1-85 gpu', 'qualcomm', 'adreno7']],
  ['ANGLE (Mesa/X.org, llvmpipe (LLVM 15.0.6 256 bits), OpenGL 4.5)', ['llvmpipe', 'llvmpipe', undefined]],
  ['ANGLE (Google, Vulkan 1.3.0 (SwiftShader Device (Subzero)), SwiftShader driver)', ['swiftshader device', 'swiftshader', undefined]],
  ['D3D12 (NVIDIA GeForce RTX 3080)', ['nvidia geforce rtx 3080', 'nvidia', 'ampere']],
  ['ANGLE (Microsoft Corporation, D3D12 (NVIDIA GeForce RTX 3080), OpenGL 4.6)', ['nvidia geforce rtx 3080', 'nvidia', 'ampere']],
  ['D3D12 (Intel(R) UHD Graphics 770)', ['intel uhd graphics 770', 'intel', 'xe-lp']],
  ['ANGLE (NVIDIA, Vulkan 1.2.289 (Microsoft Direct3D12 (NVIDIA GeForce RTX 2060) (0x00001F08)), Dozen)', ['nvidia geforce rtx 2060', 'nvidia', 'turing']],
  ['zink Vulkan 1.3(NVIDIA GeForce RTX 4070 (NVIDIA_PROPRIETARY))', ['nvidia geforce rtx 4070', 'nvidia', 'ada']],
  ['WebKit WebGL', ['webkit webgl', undefined, undefined]],
];

const asRecord = ([name, vendor, architecture]: Identity) => ({ name, vendor, architecture });

test('the strings of each driver give the model, the vendor and the architecture', () => {
  for (const [backend, name, vendor, architecture, expected] of drivers) {
    assert.equal(identify({ backend, name, vendor, architecture, type: 'gpu', software: false }), asRecord(expected));
  }
});

test("so do WebGL's renderer strings, unwrapped or not", () => {
  for (const [renderer, expected] of renderers) {
    const description = describeRenderer({ renderer, vendor: 'WebKit' });
    assert.equal(identify(description), asRecord(expected));
    assert.equal(identify({ ...description, name: renderer }), asRecord(expected));
  }
});

test("a processor has no GPU architecture, and PoCL is not its processor's vendor", () => {
  const on = (backend: BackendName, name: string, vendor: string) =>
    identify({ backend, name, vendor, type: 'cpu', software: backend !== 'cpu' });
  assert.equal(on('cpu', 'Apple M2', 'Apple'), asRecord(['apple m2', 'apple', undefined]));
  assert.is(on('opencl', 'pthread-haswell-AMD EPYC', 'AuthenticAMD').vendor, 'pocl');
});

test('neighbours come nearest first, and the older of two first', () => {
  const neighbours = neighbouringArchitectures({ name: '', vendor: 'nvidia', architecture: 'ada' });
  assert.equal(neighbours.slice(0, 4), ['ampere', 'hopper', 'turing', 'blackwell']);
  assert.equal(neighbouringArchitectures({ name: '', vendor: 'nvidia', architecture: undefined }), []);
});

test.run();
