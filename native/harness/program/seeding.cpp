#include "harness/program/seeding.h"

#include "harness/program/functions.h"
#include "harness/runner/inputs.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include <dlfcn.h>

namespace {

using UniformInputs = void (*)(Tensor* tensor, float min, float max);
// It spells the function's signature, so one with other arguments is not found.
constexpr const char* uniformSymbol = "_ZL19init_tensor_uniformP11ggml_tensorff";

thread_local InputTarget* threadsTarget = nullptr;

void quickUniformInputs(Tensor* tensor, float min, float max) {
    const int64_t elements = ggml().nelements(tensor);
    if (elements == 0) return;
    auto& [random, mirror] = *threadsTarget;
    if (mirror)
        fillUniform(mirror->memoryOf(*tensor), tensor->type, elements, min, max, random);
    else
        uploadUniform(*tensor, min, max, random);
}

// A change may teach the function to make other values, and the harness must not undo that.
bool isUniform(UniformInputs function) {
    constexpr int64_t count = 1 << 14;
    const std::unique_ptr<Context, GgmlDeleter> context(ggml().init({4096, nullptr, true}));
    Tensor* tensor = ggml().new_tensor_4d(context.get(), typeF32, count, 1, 1, 1);
    Backend* cpu = ggml().backend_dev_init(ggml().backend_dev_by_name("CPU"), nullptr);
    const std::unique_ptr<Backend, GgmlDeleter> backend(cpu);
    const std::unique_ptr<Buffer, GgmlDeleter> buffer(
        ggml().backend_alloc_ctx_tensors(context.get(), cpu));
    function(tensor, 2, 3);
    auto* values = reinterpret_cast<float*>(tensor->data);
    if (!std::all_of(values, values + count, [](float it) { return it >= 2 && it <= 3; }))
        return false;
    std::sort(values, values + count);
    for (int64_t index = 0; index < count; ++index) {
        if (std::abs(values[index] - 2 - static_cast<float>(index) / count) > 0.03F) return false;
    }
    return true;
}

template <typename Function> Function libraries(const char* symbol) {
    return reinterpret_cast<Function>(dlsym(RTLD_NEXT, symbol));
}

} // namespace

void setInputTarget(InputTarget* target) {
    threadsTarget = target;
}

bool replaceUniformInputs() {
    void* function = findProgramFunction(uniformSymbol);
    return function && isUniform(reinterpret_cast<UniformInputs>(function)) &&
           redirect(function, reinterpret_cast<const void*>(quickUniformInputs));
}

// Cases that make inputs of their own, such as indexes and masks, draw from these two.
extern "C" {

int seededRand() __asm__("rand");
int seededRand() {
    if (threadsTarget) return static_cast<int>(threadsTarget->random.next() >> 33);
    return libraries<int (*)()>("rand")();
}

#define RANDOM_DEVICE_VALUE "_ZNSt13random_device9_M_getvalEv"
unsigned seededDeviceValue(void* device) __asm__(RANDOM_DEVICE_VALUE);
unsigned seededDeviceValue(void* device) {
    if (threadsTarget) return static_cast<unsigned>(threadsTarget->random.next());
    return libraries<unsigned (*)(void*)>(RANDOM_DEVICE_VALUE)(device);
}

} // extern "C"
