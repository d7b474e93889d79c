#include "harness/runner/memory-budget.h"

static constexpr size_t largeCaseBytes = size_t{128} << 20;
static constexpr size_t budgetBytes = size_t{2} << 30;

MemoryShare::MemoryShare(MemoryBudget& shared, size_t wanted)
    : budget(shared), bytes(wanted < largeCaseBytes ? 0 : wanted) {
    if (bytes == 0) return;
    std::unique_lock lock(budget.mutex);
    budget.freed.wait(lock,
                      [&] { return budget.inUse == 0 || budget.inUse + bytes <= budgetBytes; });
    budget.inUse += bytes;
}

MemoryShare::~MemoryShare() {
    if (bytes == 0) return;
    const std::lock_guard lock(budget.mutex);
    budget.inUse -= bytes;
    budget.freed.notify_all();
}

size_t bytesIn(Context* context) {
    size_t bytes = 0;
    for (Tensor* it = ggml().get_first_tensor(context); it;
         it = ggml().get_next_tensor(context, it)) {
        if (!it->viewSource) bytes += ggml().nbytes(it);
    }
    return bytes;
}
