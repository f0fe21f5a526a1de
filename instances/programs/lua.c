/* Runs the Lua script that is named on the command line. */
#include "lauxlib.h"
#include "lualib.h"
#include "main.h"

static int work(const char *path) {
    lua_State *state = luaL_newstate();
    luaL_openlibs(state);
    if (luaL_dofile(state, path)) {
        fprintf(stderr, "%s\n", lua_tostring(state, -1));
        return 1;
    }
    lua_close(state);
    return 0;
}
