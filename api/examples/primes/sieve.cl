// The sieve of Eratosthenes over odd numbers: bit k stands for 2k + 1. Each work-group sieves one segment in its
// fast local memory, so nothing but a count ever reaches video memory. kernel.cu compiles this same text as CUDA.
//
// The host defines WORDS (the size of a segment) and THREADS (of a work-group).

#ifdef __OPENCL_VERSION__
#define KERNEL __kernel
#define FUNCTION static inline
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_POINTER __local
#define THREAD get_local_id(0)
#define GROUP get_group_id(0)
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#endif

// A CPU does best with one thread to a segment, which needs no atomics.
#if THREADS == 1
#define TEAM 1
#define STRIKE(words, bit) words[(bit) / 32] |= 1u << (bit) % 32
#else
#define TEAM 32
#define STRIKE(words, bit) atomic_or(&words[(bit) / 32], 1u << (bit) % 32)
#endif

#define BITS (WORDS * 32)
// So many primes strike so often that a team shares each, or the other threads would wait for these.
#define SHARED_PRIMES 1024

typedef struct __attribute__((aligned(16))) {
  ulong inverse;
  uint prime;
} Divisor;

// Most of a segment's time would go into 64-bit division, so this multiplies by 2^64 / prime instead.
FUNCTION uint modulo(ulong number, Divisor divisor) {
  const uint rest = (uint)number - (uint)mul_hi(number, divisor.inverse) * divisor.prime;
  return rest < divisor.prime ? rest : rest - divisor.prime;
}

// A prime below 32 strikes every word, so it is laid down a word at a time. `pattern` has every p-th bit.
FUNCTION uint word_of(uint p, uint pattern, ulong first, uint word) {
  const uint past = ((uint)(first % p) + word * 32 + (p + 1) / 2) % p;
  return pattern << (past == 0 ? 0 : p - past);
}

FUNCTION uint small_multiples(ulong first, uint word) {
  return word_of(3, 0x49249249, first, word) | word_of(5, 0x42108421, first, word) |
         word_of(7, 0x10204081, first, word) | word_of(11, 0x00400801, first, word) |
         word_of(13, 0x04002001, first, word) | word_of(17, 0x00020001, first, word) |
         word_of(19, 0x00080001, first, word) | word_of(23, 0x00800001, first, word) |
         word_of(29, 0x20000001, first, word) | word_of(31, 0x80000001, first, word);
}

// Strikes one in `team` of p's odd multiples from p squared on. False if they all lie beyond the segment.
FUNCTION bool strike(LOCAL_POINTER uint* words, ulong first, Divisor divisor, uint member, uint team) {
  const uint p = divisor.prime;
  const ulong square = (ulong)p * p / 2;
  if (square >= first + BITS) return false;
  const uint start = square >= first ? (uint)(square - first) : p - 1 - modulo(first - square - 1, divisor);
  for (uint bit = start + member * p; bit < BITS; bit += team * p) STRIKE(words, bit);
  return true;
}

// Adds to `total` the primes among bits [begin, end), given those from 37 up to the square root.
KERNEL void sieve(ulong begin, ulong end, GLOBAL const Divisor* primes, uint prime_count, GLOBAL uint* total) {
  LOCAL uint words[WORDS];
  LOCAL uint found;
  const uint thread = THREAD;
  const ulong first = begin + (ulong)GROUP * BITS;

  if (thread == 0) found = 0;
  for (uint word = thread; word < WORDS; word += THREADS) words[word] = small_multiples(first, word);
  BARRIER();

  for (uint i = thread / TEAM; i < SHARED_PRIMES && i < prime_count; i += THREADS / TEAM) {
    strike(words, first, primes[i], thread % TEAM, TEAM);
  }
  for (uint i = SHARED_PRIMES + thread; i < prime_count; i += THREADS) {
    if (!strike(words, first, primes[i], 0, 1)) break;
  }
  BARRIER();

  const uint bits = end - first < BITS ? (uint)(end - first) : BITS;
  uint mine = 0;
  for (uint word = thread; word * 32 < bits; word += THREADS) {
    const uint wanted = bits - word * 32 < 32 ? (1u << bits % 32) - 1 : ~0u;
    mine += popcount(~words[word] & wanted);
  }
  atomic_add(&found, mine);
  BARRIER();
  if (thread == 0) atomic_add(total, found);
}
