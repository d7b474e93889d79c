#include "harness/runner/mirror.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

namespace {

constexpr size_t hostAlignment = 64;
// Fresh memory costs a page fault every 4 KiB, so a worker keeps a block of up to this size.
constexpr size_t keptBytes = size_t{48} << 20;
// A transfer of this size takes about as long as any smaller one.
constexpr size_t quickTransferBytes = size_t{256} << 10;

} // namespace

void Mirror::FreeMemory::operator()(char* memory) const {
    std::free(memory);
}

bool Mirror::Block::reserve(size_t bytes) {
    if (allocation && bytes <= capacity) return false;
    allocation.reset();
    allocation.reset(static_cast<char*>(std::calloc(bytes + hostAlignment, 1)));
    if (!allocation) throw std::bad_alloc();
    data = allocation.get() + -reinterpret_cast<uintptr_t>(allocation.get()) % hostAlignment;
    capacity = bytes;
    return true;
}

void Mirror::add(Context* context) {
    std::map<Buffer*, size_t> used;
    for (Tensor* it = ggml().get_first_tensor(context); it;
         it = ggml().get_next_tensor(context, it)) {
        if (!it->buffer || !it->data || regions.count(it->buffer) > 0) continue;
        const auto offset =
            static_cast<size_t>(it->data - ggml().backend_buffer_get_base(it->buffer));
        used[it->buffer] = std::max(used[it->buffer], offset + ggml().nbytes(it));
    }
    for (const auto& [buffer, end] : used) {
        const size_t words =
            std::min(end + 3, ggml().backend_buffer_get_size(buffer)) / sizeof(float);
        const size_t bytes = words * sizeof(float);
        Region& region = regions[buffer];
        Tensor& span = region.span;
        span.buffer = buffer;
        span.data = ggml().backend_buffer_get_base(buffer);
        std::fill_n(span.ne, tensorDimensions, 1);
        std::fill_n(span.nb, tensorDimensions, bytes);
        span.ne[0] = static_cast<int64_t>(words);
        span.nb[0] = sizeof(float);
        if (bytes <= keptBytes) region.block = std::move(spare);
        if (!region.block.reserve(bytes)) std::memset(region.block.data, 0, bytes);
        region.cpuBuffer.reset(ggml().backend_cpu_buffer_from_ptr(region.block.data, bytes));
    }
}

void Mirror::clear() {
    for (auto& [buffer, region] : regions) {
        const size_t capacity = region.block.capacity;
        const bool isBetter = !spare.allocation || capacity > spare.capacity;
        if (capacity <= keptBytes && isBetter) spare = std::move(region.block);
    }
    if (downloaded.capacity > keptBytes) downloaded = {};
    regions.clear();
    twins.clear();
}

char* Mirror::memoryOf(const Tensor& tensor) {
    Region& region = regions.at(tensor.buffer);
    return region.block.data + (tensor.data - region.span.data);
}

void Mirror::upload() {
    for (auto& [buffer, region] : regions) {
        ggml().backend_tensor_set(&region.span, region.block.data, 0, ggml().nbytes(&region.span));
    }
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the graph, which ggml itself walks this way.
Tensor* Mirror::onCpu(const Tensor* tensor) {
    if (!tensor) return nullptr;
    const auto [entry, isNew] = twins.emplace(tensor, *tensor);
    Tensor& twin = entry->second;
    if (!isNew) return &twin;
    twin.data = memoryOf(*tensor);
    twin.buffer = regions.at(tensor->buffer).cpuBuffer.get();
    twin.extra = nullptr;
    twin.viewSource = onCpu(tensor->viewSource);
    for (Tensor*& source : twin.sources) source = onCpu(source);
    return &twin;
}

// ggml's plain download holds one lock for the whole device, so this one goes through the backend.
// That keeps a staging buffer as large as its largest transfer.
static void downloadTo(char* memory, Backend* gpu, const Tensor& tensor) {
    constexpr size_t pieceBytes = size_t{8} << 20;
    const size_t bytes = ggml().nbytes(&tensor);
    for (size_t offset = 0; offset < bytes; offset += pieceBytes) {
        const size_t length = std::min(pieceBytes, bytes - offset);
        ggml().backend_tensor_get_async(gpu, &tensor, memory + offset, offset, length);
        ggml().backend_synchronize(gpu);
    }
}

const char* Mirror::download(Backend* gpu, const Tensor& tensor) {
    const Region& region = regions.at(tensor.buffer);
    if (!region.frozen.empty())
        return &region.frozen[static_cast<size_t>(tensor.data - region.span.data)];
    downloaded.reserve(ggml().nbytes(&tensor));
    downloadTo(downloaded.data, gpu, tensor);
    return downloaded.data;
}

void Mirror::freeze(Backend* gpu) {
    for (auto& [buffer, region] : regions) {
        const size_t bytes = ggml().nbytes(&region.span);
        if (bytes > quickTransferBytes || !region.frozen.empty()) continue;
        region.frozen.resize(bytes);
        downloadTo(region.frozen.data(), gpu, region.span);
    }
}
