#pragma once

#include "harness/ggml.h"

#include <map>
#include <memory>

// Gives one thread's graphs their memory on the GPU. A driver takes longer to allocate a small
// buffer than to run a small case, so one buffer of each size up to a limit is kept.
class BufferCache {
public:
    // Does what `ggml_backend_alloc_ctx_tensors` does. One context at a time may use a kept buffer.
    Buffer* allocate(Context* context, Backend* backend);
    void release(Buffer* buffer);

private:
    // By their sizes, which are powers of two.
    std::map<size_t, std::unique_ptr<Buffer, GgmlDeleter>> kept;
    Buffer* inUse = nullptr;
};
