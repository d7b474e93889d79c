#pragma once

#include "harness/graphs/build.h"

// Calls `visit(offset, bytes)` for each run of a tensor's elements that lie side by side, in order.
template <typename Visit> void forEachRun(const Tensor& tensor, Visit visit) {
    const TypeTraits& traits = *ggml().get_type_traits(tensor.type);
    const auto blocks = static_cast<size_t>(tensor.ne[0] / traits.blockElements);
    const size_t run = tensor.nb[0] == traits.blockBytes ? blocks : 1;
    const auto height = static_cast<size_t>(tensor.ne[1]);
    const auto depth = static_cast<size_t>(tensor.ne[2]);
    for (size_t row = 0; row < height * depth * static_cast<size_t>(tensor.ne[3]); ++row) {
        const size_t start = row % height * tensor.nb[1] + row / height % depth * tensor.nb[2] +
                             row / height / depth * tensor.nb[3];
        for (size_t block = 0; block < blocks; block += run) {
            visit(start + block * tensor.nb[0], run * traits.blockBytes);
        }
    }
}

// Each float is multiplied by up to 1 + `size`. The opposite size moves each the other way.
struct Jitter {
    float size = 0;
    uint64_t seed = 0;
};

// Writes a tensor's elements at `data`, and leaves its gaps alone. Values follow from the seed and
// an element's index, not from the layout. The C of core/graphs/reproducer.ts makes the same.
void writeValues(const Fill& fill, char* data, uint64_t seed, Jitter jitter = {});
