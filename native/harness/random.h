#pragma once

#include "harness/hash.h"

// SplitMix64. The same seed gives the same numbers on every machine.
class Random {
public:
    explicit Random(uint64_t seed) : state(scramble(seed)) {}

    uint64_t next() { return scramble(state += goldenRatio); }
    size_t below(size_t limit) { return next() % limit; }

    // Uniform from `min` up to `max`, with as many distinct values as a float's generator has.
    void fill(float* values, size_t count, float min, float max) {
        const uint64_t seed = next();
        const auto low = static_cast<uint32_t>(seed);
        const auto high = static_cast<uint32_t>(seed >> 32);
        const float step = (max - min) / (1 << 24);
        // No value depends on the one before, so the compiler makes several at once.
        for (size_t index = 0; index < count; ++index) {
            uint32_t bits = (low + static_cast<uint32_t>(index)) * 0x9e3779b1;
            bits = ((bits ^ (bits >> 16)) + high) * 0x7feb352d;
            bits = (bits ^ (bits >> 15)) * 0x846ca68b;
            values[index] = min + step * static_cast<float>(static_cast<int32_t>(bits >> 8));
        }
    }

private:
    uint64_t state;
};
