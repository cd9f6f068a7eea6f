// The same kernels in each language.
import type { Language, ProgramOptions } from '../../src/index.ts';

const opencl = `
#include "twice.h"
__kernel void update(int n, __global const float *x, float a, __global float *y, __global int *marks) {
  int i = get_global_id(0);
  if (i >= n) return;
  y[i] += a * twice(x[i]);
  if (i % 2 == 1) marks[i] += MARK;
}
__kernel void places(__global uint *cells, uint width, uint height) {
  uint x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
  cells[(z * height + y) * width + x] = 100 * z + 10 * y + x;
}
__kernel void reverse(__global const float *x, __local float *tile, __global float *out) {
  tile[get_local_id(0)] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
}
__kernel void wide(long count, double scale, __global double *out) {
  out[0] = (count + 1) * scale;
}
__kernel void narrow(__global const uchar *flags, __global char *x, __global const ushort *bits, __global ulong *ids,
                     __global half *halves, short step, ulong first) {
  int i = get_global_id(0);
  if (flags[i]) x[i] += step;
  ids[i] = first + bits[i];
  vstore_half(2 * vload_half(i, halves), i, halves);
}
__kernel void turn(double2 by, __global float2 *z) {
  int i = get_global_id(0);
  z[i] = (float2)(z[i].x * by.x - z[i].y * by.y, z[i].x * by.y + z[i].y * by.x);
}`;

const cuda = `
#include "twice.h"
extern "C" __global__ void update(int n, const float *x, float a, float *y, int *marks) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  y[i] += a * twice(x[i]);
  if (i % 2 == 1) marks[i] += MARK;
}
__global__ void places(unsigned *cells, unsigned width, unsigned height) {
  unsigned x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  unsigned z = blockIdx.z * blockDim.z + threadIdx.z;
  cells[(z * height + y) * width + x] = 100 * z + 10 * y + x;
}
extern "C" __global__ void reverse(const float *x, float *out) {
  extern __shared__ float tile[];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  tile[threadIdx.x] = x[i];
  __syncthreads();
  out[i] = tile[blockDim.x - 1 - threadIdx.x];
}
extern "C" __global__ void wide(long long count, double scale, double *out) {
  out[0] = (count + 1) * scale;
}
extern "C" __global__ void narrow(const bool *flags, signed char *x, const unsigned short *bits,
                                  unsigned long long *ids, unsigned short *halves, short step, unsigned long long first) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (flags[i]) x[i] += step;
  ids[i] = first + bits[i];
  halves[i] += 0x400;
}
extern "C" __global__ void turn(double2 by, float2 *z) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float2 old = z[i];
  z[i].x = old.x * by.x - old.y * by.y;
  z[i].y = old.x * by.y + old.y * by.x;
}
template <int N> __global__ void fill(int *out) {
  out[0] = N;
}`;

const wgsl = `
#include "twice.h"
struct Settings { a: f32, n: i32 }
const group = 8;
// @group(0) @binding(7) var<storage> x: array<u32>;
@group(0) @binding(0) var<uniform> settings: Settings;
@binding(1) @group(0) var<storage, read> x: array<f32>;
/* /* nested */ @group(0) @binding(7) var<storage> y: array<u32>; */
@group(0) @binding(2) var<storage, read_write> y: array<f32>;
@group(2) @binding(0) var<storage, read_write> marks: array<atomic<i32>>;
@compute @workgroup_size(group) fn update(@builtin(global_invocation_id) id: vec3u) {
  let i = i32(id.x);
  if (i >= settings.n) { return; }
  y[i] += settings.a * twice(x[i]);
  if (i % 2 == 1) { atomicAdd(&marks[i], MARK); }
}
@group(1) @binding(0) var<storage, read_write> cells: array<u32>;
@group(1) @binding(1) var<uniform> width: u32;
@group(1) @binding(2) var<uniform> height: u32;
@compute @workgroup_size(1) fn places(@builtin(global_invocation_id) id: vec3u) {
  cells[(id.z * height + id.y) * width + id.x] = 100 * id.z + 10 * id.y + id.x;
}
override length: u32 = 1;
var<workgroup> tile: array<f32, length>;
@group(0) @binding(3) var<storage, read_write> out: array<f32>;
@compute @workgroup_size(length)
fn reverse(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) own: u32) {
  tile[own] = x[id.x];
  workgroupBarrier();
  out[id.x] = tile[length - 1 - own];
}
@group(0) @binding(4) var<storage, read_write> halves: array<u32>;
@compute @workgroup_size(1) fn narrow(@builtin(global_invocation_id) id: vec3u) {
  halves[id.x] = pack2x16float(2 * unpack2x16float(halves[id.x]));
}
var<workgroup> count: atomic<i32>;
@compute @workgroup_size(4) fn tally(@builtin(workgroup_id) place: vec3u) {
  atomicAdd(&count, i32(arrayLength(&x)));
  workgroupBarrier();
  atomicStore(&marks[place.x], atomicLoad(&count));
}`;

const twice: Record<Language, string> = {
  opencl: '#pragma once\nfloat twice(float x) { return 2 * x; }',
  cuda: '#pragma once\n__device__ float twice(float x) { return 2 * x; }',
  wgsl: 'fn twice(x: f32) -> f32 { return 2 * x; }',
};

export function programIn(language: Language): ProgramOptions {
  const header = { name: 'twice.h', text: twice[language] };
  const again = language === 'wgsl' ? [] : ['#include "twice.h"'];
  return { language, sources: [{ opencl, cuda, wgsl }[language], header, ...again], options: ['-DMARK=7'] };
}

/** The second source names `missing` on its third line. */
export const faulty: Record<Language, ProgramOptions['sources']> = {
  opencl: [
    '// One\n// Two\n',
    { name: 'bad.src', text: '\r\n__kernel void run(__global float *out) {\r\n  out[0] = missing;\r\n}' },
  ],
  cuda: [
    '// One\n// Two\n',
    { name: 'bad.src', text: '\r\n__global__ void run(float *out) {\r\n  out[0] = missing;\r\n}' },
  ],
  wgsl: [
    '// One\n@group(0) @binding(0) var<storage, read_write> out: array<f32>;\n',
    { name: 'bad.src', text: '\r\n@compute @workgroup_size(1) fn run() {\r\n  out[0] = missing;\r\n}' },
  ],
};
