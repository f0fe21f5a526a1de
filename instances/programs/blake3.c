/* Hashes through BLAKE3's interface, and then through each vector kernel that the processor has. */
#include "blake3_impl.h"
#include <stdio.h>
#include <stdlib.h>

enum { CHUNKS = 31 };
static uint8_t input[CHUNKS * BLAKE3_CHUNK_LEN];

static void print(const char *name, const uint8_t *bytes, size_t size) {
    printf("%s ", name);
    while (size--) printf("%02x", *bytes++);
    puts("");
}

/* 31 chunks take each width of a kernel once: 16, 8, 4 and single ones. */
static void kernel(const char *name, __typeof__(blake3_hash_many_portable) *hash) {
    const uint8_t *chunks[CHUNKS];
    uint8_t out[CHUNKS * BLAKE3_OUT_LEN], portable[sizeof out];
    for (int i = 0; i < CHUNKS; i++) chunks[i] = input + i * BLAKE3_CHUNK_LEN;
    hash(chunks, CHUNKS, 16, IV, 0xfffffff0, true, 0, CHUNK_START, CHUNK_END, out);
    blake3_hash_many_portable(chunks, CHUNKS, 16, IV, 0xfffffff0, true, 0, CHUNK_START, CHUNK_END, portable);
    print(name, out, sizeof out);
    if (memcmp(out, portable, sizeof out)) exit(1);
}

int main(void) {
    for (size_t i = 0; i < sizeof input; i++) input[i] = i % 251;
    for (size_t size = 0; size <= sizeof input; size = 3 * size + 1) {
        uint8_t out[31 * 64 + 5];
        blake3_hasher hasher;
        blake3_hasher_init_derive_key(&hasher, "context");
        blake3_hasher_update(&hasher, input, size);
        blake3_hasher_finalize(&hasher, out, sizeof out);
        print("hash", out, sizeof out);
    }
#ifdef IS_X86
    kernel("sse2", blake3_hash_many_sse2);
    if (__builtin_cpu_supports("sse4.1")) kernel("sse4.1", blake3_hash_many_sse41);
    if (__builtin_cpu_supports("avx2")) kernel("avx2", blake3_hash_many_avx2);
    if (__builtin_cpu_supports("avx512vl")) kernel("avx512", blake3_hash_many_avx512);
#else
    kernel("neon", blake3_hash_many_neon);
#endif
    return 0;
}
