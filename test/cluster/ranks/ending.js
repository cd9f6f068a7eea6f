// node ending.js HOW: the last rank ends in some way, while the others wait for it in a collective.
import * as lf from 'linfuse';
import { init } from 'linfuse/cluster';

const [how] = process.argv.slice(2);
const { OMPI_COMM_WORLD_RANK, PMI_RANK } = process.env;
if (how === 'unloadable' && (OMPI_COMM_WORLD_RANK ?? PMI_RANK) === '1') process.env.LINFUSE_MPI = '/nowhere/libmpi.so';

const world = init();
const isLast = world.rank === world.size - 1;
if (how === 'devices')
  console.log(
    world
      .gather(Number(lf.currentDevice().id.split(':')[1]))
      .toArray()
      .join(),
  );
else if (!isLast) console.log(`the sum is ${world.allReduce(1)}`);
else if (how === 'throws') lf.ones([2]).add(lf.ones([3]));
else if (how === 'rejects') setTimeout(() => Promise.reject(new Error('nobody waits for this')));
else if (how === 'exits') process.exit(7);
