// Values of every bank that live across calls which throw, into handlers and destructors.
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#define APART __attribute__((noinline))

typedef int Lanes __attribute__((vector_size(16)));
volatile int one = 1;

struct Witness {
    long &total, weight;
    ~Witness() { total = total * 3 + weight; }
};

APART int fussy(int x) {
    if (x % 5 == 0) throw std::range_error(std::to_string(x));
    if (x % 7 == 0) throw x;
    return x + one;
}

// Several calls share each landing pad, and the values differ from call to call.
APART long juggle(int x, double y, Lanes &lanes) {
    long a = x, b = x * 3, c = x ^ 9, d = x * x, e = x + 11, total = 0;
    Lanes kept = lanes * x;
    try {
        Witness outer{total, a + b};
        a += fussy(x), y *= 2, kept += lanes;
        b -= fussy(x + 1), y += 0.25, c ^= a;
        {
            Witness inner{total, c};
            d += fussy(x + 3) * b, kept ^= lanes;
        }
        e *= fussy(x + 9);
    } catch (int thrown) {
        total += thrown * d + (long)(4 * y);
    } catch (const std::range_error &error) {
        lanes = kept;
        if (b % 2) throw;
        total -= std::string(error.what()).size() * e;
    }
    return total + a + 2 * b + 3 * c + 5 * d + 7 * e + (long)(8 * y) + kept[1] + kept[3];
}

int main() {
    std::vector<std::string> escaped;
    Lanes lanes = {1, 2, 3, 4};
    for (int x = one; x < 40; x++) {
        try {
            std::printf("%ld ", juggle(x, x / 2.0, lanes));
        } catch (const std::exception &error) {
            escaped.push_back(error.what());
        }
        lanes &= 255;
    }
    for (const std::string &each : escaped) std::printf("%s ", each.c_str());
}
