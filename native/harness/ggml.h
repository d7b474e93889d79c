#pragma once

// What the harness needs of ggml's binary interface. It is built once for every version of ggml,
// so it has none of their headers, and `checkGgml` checks these declarations against the library.
// The numbers of ops and types change between versions: look them up by name.

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

struct Backend;
struct BackendDevice;
struct BackendRegistry;
struct Buffer;
struct BufferType;
struct Context;
struct Graph;
struct Scheduler;

constexpr int tensorDimensions = 4;
constexpr int maxSources = 10;

struct Tensor {
    int32_t type;
    Buffer* buffer;
    // Elements, and bytes from one to the next, in each dimension.
    int64_t ne[tensorDimensions];
    size_t nb[tensorDimensions];
    int32_t op;
    int32_t opParams[16];
    int32_t flags;
    Tensor* sources[maxSources];
    Tensor* viewSource;
    size_t viewOffset;
    char* data;
    char name[64];
    void* extra;
    char padding[8];
};

struct ContextParams {
    size_t bytes;
    void* memory;
    bool noAlloc;
};

struct TypeTraits {
    const char* name;
    int64_t blockElements;
    int64_t interleave;
    size_t blockBytes;
    bool isQuantized;
    void (*toFloat)(const void* from, float* to, int64_t elements);
};

using CompareCallback = bool (*)(int node, Tensor* tested, Tensor* reference, void* user);
using NodeCallback = bool (*)(Tensor* node, bool isBefore, void* user);

// clang-format off
#define VKLAB_GGML_CALLS(CALL) \
    CALL(init, Context*(ContextParams)) \
    CALL(free, void(Context*)) \
    CALL(set_abort_callback, void*(void (*)(const char* message))) \
    CALL(tensor_overhead, size_t()) \
    CALL(new_tensor_4d, Tensor*(Context*, int32_t type, int64_t, int64_t, int64_t, int64_t)) \
    CALL(view_1d, Tensor*(Context*, Tensor*, int64_t elements, size_t offset)) \
    CALL(get_first_tensor, Tensor*(const Context*)) \
    CALL(get_next_tensor, Tensor*(const Context*, Tensor*)) \
    CALL(get_name, const char*(const Tensor*)) \
    CALL(nbytes, size_t(const Tensor*)) \
    CALL(nelements, int64_t(const Tensor*)) \
    CALL(op_name, const char*(int32_t op)) \
    CALL(op_desc, const char*(const Tensor*)) \
    CALL(type_name, const char*(int32_t type)) \
    CALL(get_type_traits, const TypeTraits*(int32_t type)) \
    CALL(time_us, int64_t()) \
    CALL(quantize_chunk, size_t(int32_t type, const float*, void*, int64_t start, int64_t rows, \
                                int64_t rowElements, const float* importance)) \
    CALL(quantize_requires_imatrix, bool(int32_t type)) \
    CALL(quantize_free, void()) \
    CALL(graph_overhead_custom, size_t(size_t nodes, bool gradients)) \
    CALL(new_graph_custom, Graph*(Context*, size_t nodes, bool gradients)) \
    CALL(build_forward_expand, void(Graph*, Tensor*)) \
    CALL(graph_add_node, void(Graph*, Tensor*)) \
    CALL(graph_clear, void(Graph*)) \
    CALL(graph_n_nodes, int(Graph*)) \
    CALL(graph_node, Tensor*(Graph*, int)) \
    CALL(backend_load_all, void()) \
    CALL(backend_dev_by_name, BackendDevice*(const char*)) \
    CALL(backend_dev_description, const char*(BackendDevice*)) \
    CALL(backend_dev_backend_reg, BackendRegistry*(BackendDevice*)) \
    CALL(backend_reg_get_proc_address, void*(BackendRegistry*, const char*)) \
    CALL(backend_dev_init, Backend*(BackendDevice*, const char* params)) \
    CALL(backend_get_device, BackendDevice*(Backend*)) \
    CALL(backend_free, void(Backend*)) \
    CALL(backend_supports_op, bool(Backend*, const Tensor*)) \
    CALL(backend_get_default_buffer_type, BufferType*(Backend*)) \
    CALL(backend_buft_alloc_buffer, Buffer*(BufferType*, size_t bytes)) \
    CALL(backend_buft_get_alignment, size_t(BufferType*)) \
    CALL(backend_buft_get_max_size, size_t(BufferType*)) \
    CALL(backend_buft_get_alloc_size, size_t(BufferType*, const Tensor*)) \
    CALL(backend_cpu_buffer_from_ptr, Buffer*(void*, size_t bytes)) \
    CALL(backend_alloc_ctx_tensors, Buffer*(Context*, Backend*)) \
    CALL(backend_tensor_alloc, int(Buffer*, Tensor*, void* address)) \
    CALL(backend_view_init, int(Tensor*)) \
    CALL(backend_buffer_get_base, char*(Buffer*)) \
    CALL(backend_buffer_get_size, size_t(Buffer*)) \
    CALL(backend_buffer_is_host, bool(Buffer*)) \
    CALL(backend_buffer_free, void(Buffer*)) \
    CALL(backend_tensor_set, void(Tensor*, const void*, size_t offset, size_t bytes)) \
    CALL(backend_tensor_get, void(const Tensor*, void*, size_t offset, size_t bytes)) \
    CALL(backend_tensor_get_async, void(Backend*, const Tensor*, void*, size_t offset, size_t)) \
    CALL(backend_graph_compute, int(Backend*, Graph*)) \
    CALL(backend_graph_compute_async, int(Backend*, Graph*)) \
    CALL(backend_synchronize, void(Backend*)) \
    CALL(backend_sched_graph_compute_async, int(Scheduler*, Graph*)) \
    CALL(backend_sched_set_eval_callback, void(Scheduler*, NodeCallback, void* user)) \
    CALL(backend_sched_synchronize, void(Scheduler*)) \
    CALL(backend_compare_graph_backend, bool(Backend*, Backend*, Graph*, CompareCallback, void*, \
                                             const Tensor* const* nodes, size_t count))
// clang-format on

// ggml's own functions, without their `ggml_`. A call through these never comes back to a hook.
struct GgmlCalls {
#define DECLARE(name, ...) std::add_pointer_t<__VA_ARGS__> name = nullptr;
    VKLAB_GGML_CALLS(DECLARE)
#undef DECLARE
};

const GgmlCalls& ggml();

// Throws if the program's ggml is linked statically, or differs from the declarations above.
void checkGgml();

constexpr int32_t typeF32 = 0;
constexpr int32_t opNone = 0;

inline bool hasType(const Tensor& tensor, std::string_view name) {
    return ggml().type_name(tensor.type) == name;
}

// It only says how its source is to be read, so no backend computes it.
bool isViewOp(const Tensor& tensor);

// Frees what ggml made: `std::unique_ptr<Backend, GgmlDeleter>`.
struct GgmlDeleter {
    void operator()(Context* context) const { ggml().free(context); }
    void operator()(Backend* backend) const { ggml().backend_free(backend); }
    void operator()(Buffer* buffer) const { ggml().backend_buffer_free(buffer); }
};
