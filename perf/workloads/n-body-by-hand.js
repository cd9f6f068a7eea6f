// The tiled n-body kernel as one would write it in a GPU's own language. A body is its position and its mass.
const cuda = `
extern "C" __global__ void __launch_bounds__(TILE) accelerate(const float4 *__restrict__ bodies, float *__restrict__ pulls, int count) {
  __shared__ float4 tile[TILE];
  const int i = blockIdx.x * TILE + threadIdx.x;
  const float4 here = bodies[min(i, count - 1)];
  float ax = 0, ay = 0, az = 0;
  for (int first = 0; first < count; first += TILE) {
    const int source = first + threadIdx.x;
    tile[threadIdx.x] = source < count ? bodies[source] : make_float4(0, 0, 0, 0);
    __syncthreads();
    for (int j = 0; j < TILE; j++) {
      const float4 other = tile[j];
      const float dx = other.x - here.x, dy = other.y - here.y, dz = other.z - here.z;
      const float inverse = rsqrtf(fmaf(dx, dx, fmaf(dy, dy, fmaf(dz, dz, SQUARED_SOFTENING))));
      const float strength = (other.w * inverse) * (inverse * inverse);
      ax += strength * dx;
      ay += strength * dy;
      az += strength * dz;
    }
    __syncthreads();
  }
  if (i >= count) return;
  pulls[3 * i] = ax;
  pulls[3 * i + 1] = ay;
  pulls[3 * i + 2] = az;
}`;

const opencl = `
__kernel __attribute__((reqd_work_group_size(TILE, 1, 1)))
void accelerate(__global const float4 *restrict bodies, __global float *restrict pulls, int count) {
  __local float4 tile[TILE];
  const int i = get_global_id(0), own = get_local_id(0);
  const float4 here = bodies[min(i, count - 1)];
  float3 total = 0;
  for (int first = 0; first < count; first += TILE) {
    tile[own] = first + own < count ? bodies[first + own] : (float4)(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < TILE; j++) {
      const float4 other = tile[j];
      const float3 d = other.xyz - here.xyz;
      const float inverse = rsqrt(fma(d.x, d.x, fma(d.y, d.y, fma(d.z, d.z, SQUARED_SOFTENING))));
      total += (other.w * inverse) * (inverse * inverse) * d;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (i < count) vstore3(total, i, pulls);
}`;

export function nBodyByHand(lf, language, tileSize, squaredSoftening) {
  const options = [`-DTILE=${tileSize}`, `-DSQUARED_SOFTENING=${squaredSoftening}f`];
  const accelerate = lf.defineProgram({ language, sources: { cuda, opencl }[language], options }).kernel('accelerate', {
    parameters: { bodies: 'in float32', pulls: 'out float32', count: 'int32' },
    groupSize: tileSize,
  });
  return (bodies) => {
    const [count] = bodies.shape;
    return accelerate({ bodies, count }, { range: count, shapes: { pulls: [count, 3] } }).pulls;
  };
}
