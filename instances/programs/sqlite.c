/* Runs a file of SQL on a database in memory, and prints each row. */
#include "main.h"
#include "sqlite3.h"

static int print(void *unused, int count, char **cells, char **names) {
    for (int i = 0; i < count; i++) printf("%s%c", cells[i] ? cells[i] : "NULL", i + 1 < count ? '|' : '\n');
    return 0;
}

static int work(const char *path) {
    static char text[1 << 16];
    FILE *file = fopen(path, "r");
    sqlite3 *database;
    char *error;
    if (!file || !fread(text, 1, sizeof text - 1, file) || sqlite3_open(":memory:", &database)) return 2;
    fclose(file);
    if (sqlite3_exec(database, text, print, NULL, &error)) return fprintf(stderr, "%s\n", error), 1;
    return sqlite3_close(database);
}
