// Joins a job with a mapping right above the C heap, where V8 now and then puts its code, and then fills that heap.
import koffi from 'koffi';
import { init } from 'linfuse/cluster';

const libc = koffi.load('libc.so.6');
const sbrk = libc.func('uint64_t sbrk(int64_t increment)');
const mmap = libc.func(
  'uint64_t mmap(uint64_t address, size_t bytes, int access, int flags, int file, int64_t offset)',
);
const malloc = libc.func('uint64_t malloc(size_t bytes)');
const memset = libc.func('uint64_t memset(uint64_t address, int byte, size_t bytes)');
/** `MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE`. */
const flags = 0x100022;
const pageBytes = libc.func('int getpagesize()')();

const end = Number(sbrk(0));
mmap(Math.ceil(end / pageBytes) * pageBytes, pageBytes, 0, flags, -1, 0);
init();
for (let i = 0; i < 20_000; i++) memset(malloc(1000), 1, 1000);
console.log('filled');
