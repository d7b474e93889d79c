#include "harness/runner/buffer-cache.h"

#include <vector>

static constexpr size_t smallestKeptBuffer = size_t{256} << 10;
static constexpr size_t largestKeptBuffer = size_t{32} << 20;

Buffer* BufferCache::allocate(Context* context, Backend* backend) {
    BufferType* type = ggml().backend_get_default_buffer_type(backend);
    const size_t alignment = ggml().backend_buft_get_alignment(type);
    std::vector<std::pair<Tensor*, size_t>> offsets;
    size_t needed = 0;
    for (Tensor* it = ggml().get_first_tensor(context); it;
         it = ggml().get_next_tensor(context, it)) {
        if (it->buffer) continue;
        offsets.emplace_back(it, needed);
        const size_t bytes = it->viewSource ? 0 : ggml().backend_buft_get_alloc_size(type, it);
        needed += (bytes + alignment - 1) / alignment * alignment;
    }
    size_t size = smallestKeptBuffer;
    while (size < needed) size *= 2;
    if (inUse || size > std::min(largestKeptBuffer, ggml().backend_buft_get_max_size(type)))
        return ggml().backend_alloc_ctx_tensors(context, backend);

    auto& buffer = kept[size];
    if (!buffer) buffer.reset(ggml().backend_buft_alloc_buffer(type, size));
    inUse = buffer.get();
    if (!inUse) return nullptr;
    for (const auto& [tensor, offset] : offsets) {
        if (tensor->viewSource)
            ggml().backend_view_init(tensor);
        else
            ggml().backend_tensor_alloc(inUse, tensor,
                                        ggml().backend_buffer_get_base(inUse) + offset);
    }
    return inUse;
}

void BufferCache::release(Buffer* buffer) {
    if (buffer == inUse)
        inUse = nullptr;
    else
        ggml().backend_buffer_free(buffer);
}
