import { test } from 'uvu';
import * as assert from 'uvu/assert';
import { cudaFlavour, openclFlavour } from '../../../src/backends/c/flavour.ts';
import { literal } from '../../../src/backends/c/literals.ts';
import { hardwareOf, renderC } from '../../../src/backends/c/renderer.ts';
import type { DType } from '../../../src/core/dtype.ts';
import { Builder } from '../../../src/kernel/builder.ts';
import { legalize } from '../../../src/kernel/legalize/index.ts';
import { seeded } from '../../support/seeded.ts';

const cuda = cudaFlavour(90);
const count = (text: string, part: string) => text.split(part).length - 1;

function maximumKernel(dtype: DType, aligned: boolean) {
  const k = new Builder();
  const [input, output, first] = [k.buffer(dtype, false), k.buffer(dtype, true), k.id('global').mul(8)];
  k.store(output, first, k.load(input, first, 8, aligned).maximum(1), aligned);
  return legalize(k.finish(128), hardwareOf(cuda));
}

test('aligned vectors move sixteen bytes at a time, and others never through a vector pointer', () => {
  assert.is(count(renderC(maximumKernel('float32', true), cuda), 'float4 *)'), 4);
  assert.is(count(renderC(maximumKernel('float64', true), cuda), 'double2 *)'), 8);
  assert.not.match(renderC(maximumKernel('float32', false), cuda), 'float4');
});

test('a kernel declares its group size, and which buffers it only reads', () => {
  const kernel = maximumKernel('float32', true);
  assert.match(renderC(kernel, cuda), /__launch_bounds__\(128\) fused\(\s+const float \*__restrict__ b0,\s+float \*/);
  const opencl = openclFlavour({ float64: true, fusedMultiplyAdd: true, pocl: false });
  assert.match(renderC(kernel, opencl), /reqd_work_group_size\(128, 1, 1\)[^]*__global const float \*restrict b0/);
});

test('the instruction for a maximum with NaN is used from sm_80 on', () => {
  assert.match(renderC(maximumKernel('float32', true), cudaFlavour(80)), 'max.NaN.f32');
  assert.not.match(renderC(maximumKernel('float32', true), cudaFlavour(75)), 'max.NaN.f32');
});

test('float32 literals are short, and read back as they were', () => {
  const texts = [0.1, -0, 16777216, 1e30, 1e-45].map((x) => literal(cuda, 'float32', Math.fround(x)));
  assert.equal(texts, ['0.1f', '(-0.0f)', '16777216.0f', '1e+30f', '1e-45f']);
  const random = seeded(1);
  const values = new Float32Array(Uint32Array.from({ length: 2000 }, () => random() * 0x7f800000).buffer);
  for (const value of values) assert.is(Math.fround(Number.parseFloat(literal(cuda, 'float32', value))), value);
});

test.run();
