/* Prints the input compressed at each level and with each strategy, and restores it. */
#include "input.h"
#include "zlib.h"

static void round_trip(int level, int strategy, int window) {
    z_stream out = {.next_in = input, .avail_in = SIZE / 2, .next_out = packed, .avail_out = ROOM};
    REQUIRE(deflateInit2(&out, level, Z_DEFLATED, window, 8, strategy) == Z_OK);
    REQUIRE(deflate(&out, Z_FULL_FLUSH) == Z_OK);
    out.avail_in = SIZE - SIZE / 2;
    REQUIRE(deflate(&out, Z_FINISH) == Z_STREAM_END && deflateEnd(&out) == Z_OK);
    fwrite(packed, 1, out.total_out, stdout);

    z_stream in = {.next_in = packed, .avail_in = out.total_out, .next_out = unpacked};
    REQUIRE(inflateInit2(&in, window) == Z_OK);
    /* Small pieces take the slow path of `inflate`, and large ones the fast path. */
    int status;
    do {
        in.avail_out = level % 2 ? 100 : 30000;
    } while ((status = inflate(&in, Z_NO_FLUSH)) == Z_OK);
    REQUIRE(status == Z_STREAM_END && inflateEnd(&in) == Z_OK);
    require_restored(in.total_out);
}

static int work(const char *path) {
    read_input(path);
    const int zlib = 15, gzip = 31, raw = -12;
    for (int level = 0; level <= 9; level++) round_trip(level, Z_DEFAULT_STRATEGY, zlib);
    for (int strategy = Z_FILTERED; strategy <= Z_FIXED; strategy++)
        round_trip(6, strategy, strategy % 2 ? gzip : raw);

    gzFile file = gzopen("scratch.gz", "wb");
    REQUIRE(file && gzwrite(file, input, SIZE) == SIZE && gzclose(file) == Z_OK);
    REQUIRE(file = gzopen("scratch.gz", "rb"));
    require_restored(gzread(file, unpacked, ROOM));
    REQUIRE(gzseek(file, 1000, SEEK_SET) == 1000 && gzgetc(file) == input[1000]);
    REQUIRE(gzclose(file) == Z_OK);

    uLong crc = crc32(0, input, SIZE), adler = adler32(1, input, SIZE);
    printf("%lx %lx\n", crc32_combine(crc, crc, SIZE), adler32_combine(adler, adler, SIZE));
    return 0;
}
