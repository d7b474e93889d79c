#pragma once

#include "harness/ggml.h"

#include <condition_variable>
#include <mutex>

// The longest cases run first, and so all at once. They are often the largest too, and would take
// more memory than the plain program ever does.
struct MemoryBudget {
    std::mutex mutex;
    std::condition_variable freed;
    size_t inUse = 0;
};

// Waits until a large case fits beside the others that are running. One alone always fits.
class MemoryShare {
public:
    MemoryShare(MemoryBudget& shared, size_t wanted);
    ~MemoryShare();
    MemoryShare(const MemoryShare&) = delete;
    MemoryShare& operator=(const MemoryShare&) = delete;

private:
    MemoryBudget& budget;
    size_t bytes;
};

// What a context's tensors take, less their views.
size_t bytesIn(Context* context);
