// A workload has its `sizes`, the `inputs` and `resultSize` for a size (by default that of the first input), and a version
// for each contestant that can run it (see peers.js). `python` names its functions in perf/python. It may also have:
//   streams, flops   its speed is given in bytes, or in operations, a second
//   small            its time is that of the calling code, which takes longer to warm up
//   reads            each call reads its result on the host
//   iterations       a call is a solver's, gives a promise, and makes so many for a size; its time is given for one
//   file             writes the file that contestants load, for a size, and gives its path
//   compared         gives the tensor to compare of a result that is none
//   cold             each call compiles, with nothing cached on disk
//   libraries        whether linfuse may use a vendor's library
//   runsOn, peers    the only devices and peers that it is for
import { blackScholes, blackScholesJit, blackScholesSmall } from './black-scholes.js';
import { cgs } from './cg.js';
import { distance } from './distance.js';
import { eliminations } from './elimination.js';
import { files } from './files.js';
import { firstCall } from './first-call.js';
import { fourier } from './fourier.js';
import { gemms } from './gemm.js';
import { mad, roundTrip } from './mad.js';
import { nBody } from './n-body.js';
import { nearest } from './nearest.js';
import { orders } from './order.js';
import { raycast } from './raycast.js';
import { shapes } from './shapes.js';
import { softmax } from './softmax.js';
import { spectral } from './spectral.js';
import { startup } from './startup.js';
import { stencil } from './stencil.js';
import { training } from './training.js';

/** Names for several workloads at once. */
export const groups = { files, fused: [mad, blackScholes, distance, softmax, stencil, nearest], shapes, fourier };

export const workloads = [
  ...groups.fused,
  ...gemms,
  ...shapes,
  ...orders,
  ...eliminations,
  ...spectral,
  ...fourier,
  ...cgs,
  training,
  nBody,
  raycast,
  blackScholesSmall,
  blackScholesJit,
  firstCall,
  roundTrip,
  ...files,
  startup,
];
