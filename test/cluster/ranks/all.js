// node all.js FOLDER DATA PIECE_BYTES PARTS: many checks in one launch. FOLDER is for files, and DATA may be "none".
for (const part of process.argv[5].split(',')) await import(`./${part}.js`);
const { world } = await import('./support.js');
world.barrier();
if (world.rank === 0) console.log(`all passed on ${world.size} under ${world.library}`);
