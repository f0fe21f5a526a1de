/* Stands in for csmith's own header, which wants a C library. */
#include <float.h>
#include <limits.h>
#include <stdint.h>

#define STATIC static
#define UNDEFINED(value) (value)
#define LOG_EXEC
#define LOG_INDEX
#define FUNC_NAME(name) (safe_##name)
#define assert(condition)
#include <safe_math.h>

int printf(const char *format, ...);
static uint64_t crc32_context;

static void platform_main_begin(void) {}
static void crc32_gentab(void) {}
static void transparent_crc(uint64_t value, char *name, int verbose) { crc32_context = 33 * crc32_context + value; }
static void platform_main_end(uint64_t sum, int verbose) { printf("checksum = %llx\n", sum); }
