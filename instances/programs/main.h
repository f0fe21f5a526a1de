/* Does a program's work on one file, as often as the second argument says. */
#include <stdio.h>
#include <stdlib.h>

static int work(const char *path);

int main(int count, char **arguments) {
    if (count < 2) return fprintf(stderr, "usage: %s FILE [ROUNDS]\n", arguments[0]), 2;
    int status = 0;
    for (int left = count > 2 ? atoi(arguments[2]) : 1; left > 0 && !status; left--) status = work(arguments[1]);
    return status;
}
