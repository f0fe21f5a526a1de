/* The compressors' input: the start of a text, then noise, then a period that is hard to sort. */
#include "main.h"
#include <string.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))

enum { TEXT = 200000, NOISE = 20000, SIZE = 250000, ROOM = 2 * SIZE };
static unsigned char input[SIZE], packed[ROOM], unpacked[ROOM];

static void read_input(const char *path) {
    FILE *file = fopen(path, "rb");
    REQUIRE(file && fread(input, 1, TEXT, file) == TEXT);
    fclose(file);
    unsigned state = 1;
    for (int i = TEXT; i < SIZE; i++) {
        state = state * 1664525 + 1013904223;
        input[i] = i < TEXT + NOISE ? state >> 24 : i % 7;
    }
}

/* Requires that the input came back, and clears it for the next round. */
static void require_restored(size_t size) {
    REQUIRE(size == SIZE && memcmp(input, unpacked, SIZE) == 0);
    memset(unpacked, 0, SIZE);
}
