/* What a csmith program needs to run on QEMU's RISC-V board `virt`, with no system beneath it. */
#include <stdarg.h>
#include <stddef.h>

typedef unsigned long long wide;
typedef union {
    wide whole;
    struct { unsigned low, high; };
} halves;

static volatile char *const serial = (char *)0x10000000;
static volatile int *const power = (int *)0x100000;
enum { PASS = 0x5555, FAIL = 0x13333 };

int main(void);
unsigned __stack_chk_guard = 0x5eed;
void __stack_chk_fail(void) { *power = FAIL; }
void start(void) { *power = main() ? FAIL : PASS; }
__attribute__((naked)) void _start(void) { __asm__("li sp, 0x84000000\ntail start"); }

/* Prints every number in hexadecimal. */
int printf(const char *format, ...) {
    va_list list;
    va_start(list, format);
    for (; *format; format++) {
        if (*format != '%') {
            *serial = *format;
            continue;
        }
        int longs = 0;
        while (*++format == 'l') longs++;
        wide number = longs == 2 ? va_arg(list, wide) : va_arg(list, unsigned);
        for (int shift = 60; shift >= 0; shift -= 4) *serial = "0123456789abcdef"[number >> shift & 15];
    }
    va_end(list);
    return 0;
}

void *memmove(void *to, const void *from, size_t size) {
    volatile char *bytes = to;
    for (size_t i = 0; i < size; i++) {
        size_t at = to < from ? i : size - 1 - i;
        bytes[at] = ((const char *)from)[at];
    }
    return to;
}
void *memcpy(void *to, const void *from, size_t size) { return memmove(to, from, size); }
void *memset(void *to, int byte, size_t size) {
    while (size--) ((volatile char *)to)[size] = byte;
    return to;
}

/* Shifts and divisions of 64 bits, one bit at a time. */
static wide right(wide x, int count, unsigned sign) {
    volatile halves h = {x};
    while (count--) h.low = h.low >> 1 | h.high << 31, h.high = h.high >> 1 | sign << 31;
    return h.whole;
}
wide __lshrdi3(wide x, int count) { return right(x, count, 0); }
wide __ashrdi3(wide x, int count) { return right(x, count, (long long)x < 0); }
wide __ashldi3(volatile wide x, int count) {
    while (count--) x += x;
    return x;
}
static wide divide(wide x, wide y, wide *rest) {
    *rest = 0;
    for (int bit = 0; bit < 64; bit++) {
        int carry = (long long)*rest < 0;
        *rest += *rest + ((long long)x < 0), x += x;
        if (carry || *rest >= y) *rest -= y, x++;
    }
    return x;
}
static wide signed_like(long long model, wide x) { return model < 0 ? -x : x; }
wide __udivdi3(wide x, wide y) { return divide(x, y, &(wide){0}); }
wide __umoddi3(wide x, wide y) { return divide(x, y, &x), x; }
wide __divdi3(wide x, wide y) { return signed_like(x ^ y, __udivdi3(signed_like(x, x), signed_like(y, y))); }
wide __moddi3(wide x, wide y) { return signed_like(x, __umoddi3(signed_like(x, x), signed_like(y, y))); }
