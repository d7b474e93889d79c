#include "harness/ggml.h"

#include <memory>
#include <stdexcept>
#include <string>

#include <dlfcn.h>

const GgmlCalls& ggml() {
    static const GgmlCalls calls = [] {
        GgmlCalls found;
#define LOAD(name, ...)                                                                            \
    found.name = reinterpret_cast<decltype(found.name)>(dlsym(RTLD_NEXT, "ggml_" #name));
        VKLAB_GGML_CALLS(LOAD)
#undef LOAD
        return found;
    }();
    return calls;
}

// Each field that is checked has a different one before it, so a field that has moved shows.
static bool hasKnownLayout() {
    // The bytes that a context spends on a tensor, beyond the tensor.
    constexpr size_t objectHeader = 32;
    if (ggml().tensor_overhead() != sizeof(Tensor) + objectHeader) return false;
    const std::unique_ptr<Context, GgmlDeleter> context(ggml().init({4096, nullptr, true}));
    Tensor* whole = ggml().new_tensor_4d(context.get(), typeF32, 2, 3, 5, 7);
    const Tensor* view = ggml().view_1d(context.get(), whole, 2, 8);
    const TypeTraits* traits = ggml().get_type_traits(typeF32);
    return hasType(*whole, "f32") && whole->ne[3] == 7 && whole->nb[3] == 120 &&
           whole->op == opNone && view->sources[0] == whole && view->viewSource == whole &&
           view->viewOffset == 8 && view->opParams[0] == 8 && ggml().get_name(view) == view->name &&
           isViewOp(*view) && traits->blockElements == 1 && traits->blockBytes == sizeof(float);
}

void checkGgml() {
    if (!ggml().init) throw std::runtime_error("the program has no shared library of ggml");
#define NAME(name, ...) "ggml_" #name,
    for (const char* name : {VKLAB_GGML_CALLS(NAME)}) {
        if (!dlsym(RTLD_NEXT, name))
            throw std::runtime_error(std::string("its ggml has no ") + name);
    }
#undef NAME
    if (!hasKnownLayout()) throw std::runtime_error("its ggml lays tensors out in an unknown way");
}

bool isViewOp(const Tensor& tensor) {
    const std::string_view op = ggml().op_name(tensor.op);
    return op == "VIEW" || op == "RESHAPE" || op == "PERMUTE" || op == "TRANSPOSE";
}
