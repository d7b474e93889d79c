#pragma once

#include "harness/ggml.h"

#include <map>
#include <memory>
#include <vector>

// A copy in the host's memory of the GPU's buffers of one graph. Inputs are made in it and go to
// the GPU in one transfer, and the CPU then computes the reference in place.
class Mirror {
public:
    // Mirrors the buffers of this context's tensors, which must be allocated. They start as zeros.
    void add(Context* context);
    // Forgets them all, and keeps some memory for the next graph.
    void clear();

    // One tensor over all that is mirrored of the first buffer.
    const Tensor& firstSpan() const { return regions.begin()->second.span; }
    bool has(const Tensor& tensor) const { return regions.count(tensor.buffer) > 0; }
    char* memoryOf(const Tensor& tensor);
    void upload();

    // The same tensor for the CPU, whose sources are such twins too.
    Tensor* onCpu(const Tensor* tensor);

    // What the GPU now holds of a tensor. It is valid until the next call.
    const char* download(Backend* gpu, const Tensor& tensor);
    // Says that the GPU will write no more, so that one transfer can serve many small downloads.
    void freeze(Backend* gpu);

private:
    struct FreeMemory {
        void operator()(char* memory) const;
    };
    // Aligned as ggml's CPU backend needs, and zero when it is new.
    struct Block {
        std::unique_ptr<char, FreeMemory> allocation;
        char* data = nullptr;
        size_t capacity = 0;
        // Whether it had to be allocated anew.
        bool reserve(size_t bytes);
    };
    struct Region {
        // One tensor of bytes, over all that the graph uses of the buffer.
        Tensor span{};
        Block block;
        std::unique_ptr<Buffer, GgmlDeleter> cpuBuffer;
        std::vector<char> frozen;
    };

    std::map<Buffer*, Region> regions;
    std::map<const Tensor*, Tensor> twins;
    Block spare;
    Block downloaded;
};
