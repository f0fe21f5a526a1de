/* Calls every bundled kernel, and uses the corners of C that matter to an allocator.
   All floating-point results are exact, so that the x87's extra bits cannot show. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "../../instances/kernels/c/bits.c"
#include "../../instances/kernels/c/machine.c"
#include "../../instances/kernels/c/matrix.c"
#include "../../instances/kernels/c/sort.c"
#include "../../instances/kernels/c/text.c"

#define APART __attribute__((noinline))

static jmp_buf escape;
static _Thread_local int calls;
volatile int one = 1;

APART void emit(int value) { printf("%d ", value + calls++); }
APART int before(int a, int b) { return a < b; }
APART double square(double x) { return x * x; }
APART void leave(int code) { longjmp(escape, code); }
APART void fill(int *items, int count) {
    for (int i = 0; i < count; i++) items[i] = (i * 7919 + one) % 1009;
}

APART long double total(int count, ...) {
    va_list list;
    va_start(list, count);
    long double sum = 0;
    while (count--) sum = sum * 2 + va_arg(list, int) * va_arg(list, double);
    va_end(list);
    return sum;
}

APART long long arguments(char a, short b, int c, long long d, float e, double f, int g, int h,
                          unsigned char i, int j, long long k, short l) {
    emit(a + l);
    return a * b + c * d + (long long)(e * f) + g / h + (k >> i) + j % l;
}

/* Needs a frame pointer and a base pointer. */
APART int realigned(int count) {
    _Alignas(64) int fixed[16];
    int varying[count];
    fill(fixed, 16), fill(varying, count);
    return mix((unsigned *)fixed, 16) + mix((unsigned *)varying, count) + (unsigned long)fixed % 64;
}

APART int jumps(int kept) {
    int code = setjmp(escape);
    if (code < 3) emit(kept * code), leave(code + 1);
    return kept + code;
}

APART int threaded(const char *code) {
    static const void *const labels[] = {&&stop, &&add, &&twice};
    int a = 1, b = 2;
    goto *labels[*code++];
add:
    a += b, emit(a);
    goto *labels[*code++];
twice:
    b *= a;
    goto *labels[*code++];
stop:
    return a - b;
}

APART int assembly(int a, int b) {
    int sum;
#ifdef __riscv
    __asm__("mv %0, %1\nadd %0, %0, %2\nadd %1, %1, %1\nli t1, 0" : "=&r"(sum), "+r"(a) : "r"(b) : "t1");
#elif defined __aarch64__
    __asm__("mov %w0, %w1\nadd %w0, %w0, %w2\nadd %w1, %w1, %w1\nmov x9, 0" : "=&r"(sum), "+r"(a) : "r"(b) : "x9");
#elif defined __arm__
    __asm__("mov %0, %1\nadd %0, %0, %2\nadd %1, %1, %1\nmov r2, #0" : "=&r"(sum), "+r"(a) : "r"(b) : "r2");
#else
    __asm__("mov %1, %0\nadd %2, %0\nadd %1, %1\nxor %%ecx, %%ecx" : "=&r"(sum), "+r"(a) : "r"(b) : "ecx", "cc");
#endif
    return sum * a + b;
}

/* The values trade places on each round. */
APART double carousel(int rounds, float x, float y, double u, double v, char p, char q) {
    while (rounds--) {
        float z = x;
        double w = u;
        char r = p;
        x = y + 1, y = z, u = v - x, v = w, p = q ^ rounds, q = r;
    }
    return x - 2 * y + 3 * u - 4 * v + p * q;
}

int main(void) {
    int n = 64 * one, items[64], merged[64], stack[8], distance[4];
    fill(items, n), quicksort(items, n / 2), quicksort(items + 32, n / 2);
    merge(items, n / 2, items + 32, n / 2, merged, before);
    printf("%u %d %u\n", mix((unsigned *)merged, n), lower_bound(merged, n, 500), power(n, 1e15, 1000003));

    double a[64], c[64];
    float coefficients[8], slope;
    unsigned short codes[64];
    unsigned char widths[64], bytes[128];
    for (int i = 0; i < n; i++)
        a[i] = items[i] / 4.0, coefficients[i % 8] = i % 5, codes[i] = items[i], widths[i] = 1 + i % 13;
    multiply(n / 8, a, a, c);
    float value = horner(coefficients, n / 9, 2, &slope);
    printf("%f %f %f %f %f\n", c[0], c[45], value, slope, integrate(square, 1, 0.25, n));
    for (int i = 0, count = pack(codes, widths, n, bytes); i < count; i++) printf("%02x", bytes[i]);

    const char *volatile word = "interference";
    printf("\n%d %d\n", edit_distance(word, strlen(word), "preferences", 11), matches("i*er?n*e", word));
    static signed char code[] = {1, 3, 1, 9, 5, 1, 7, 3, 1, 5, 2, 1, 101, 4, 7, 6, -11, 0};
    static int first[] = {0, 2, 4, 5, 5}, heads[] = {1, 2, 2, 3, 3}, lengths[] = {1, 5, 2, 9, 3};
    char done[4];
    printf("%d\n", interpret(code, stack, emit));
    printf("%d\n", shortest_path(4 * one, first, heads, lengths, 0, 3, distance, done));

    printf("%Lf\n", total(3, 2, 0.5, n, 1.25, -3, 8.0));
    printf("%lld\n", arguments(n, -300, 7, 1LL << 40, 1.5f, 8, 100, 7, 33, 55, -1LL << 50, 12));
    printf("%d\n", realigned(n));
    printf("%d\n", jumps(n));
    printf("%d\n", threaded("\1\2\1\1\2\2\1"));
    printf("%d %f\n", assembly(n, 5), carousel(n + 1, 1, 2, 3, 4, 5, 6));
    return 0;
}
