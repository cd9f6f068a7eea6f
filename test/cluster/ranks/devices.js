// Prints the place of each rank's device among those of its back end.
import * as lf from 'linfuse';
import { init } from 'linfuse/cluster';

const world = init();
const [, place] = lf.currentDevice().id.split(':');
console.log(world.gather(Number(place)).data().join());
