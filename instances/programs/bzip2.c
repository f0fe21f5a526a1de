/* Prints the input compressed with both sorting methods, and restores it with both decoders. */
#include "bzlib.h"
#include "input.h"

static void round_trip(int block, int patience, int small) {
    unsigned size = ROOM, restored = ROOM;
    char *middle = (char *)packed;
    REQUIRE(!BZ2_bzBuffToBuffCompress(middle, &size, (char *)input, SIZE, block, 0, patience));
    fwrite(packed, 1, size, stdout);
    REQUIRE(!BZ2_bzBuffToBuffDecompress((char *)unpacked, &restored, middle, size, small, 0));
    require_restored(restored);
}

static int work(const char *path) {
    read_input(path);
    round_trip(1, 100, 0);
    round_trip(9, 1, 1);

    BZFILE *file = BZ2_bzopen("scratch.bz2", "w2");
    REQUIRE(file && BZ2_bzwrite(file, input, SIZE) == SIZE);
    BZ2_bzclose(file);
    REQUIRE(file = BZ2_bzopen("scratch.bz2", "r"));
    require_restored(BZ2_bzread(file, unpacked, ROOM));
    BZ2_bzclose(file);
    return 0;
}
