#pragma once

#include "layer/tracking/device.h"

#include <functional>

// What a call waits for.
struct Awaited {
    enum class Kind { fence, semaphore, idle };

    Kind kind;
    std::vector<Signal> signals;
    // Otherwise any one of them will do.
    bool needsAll = true;
    // For Kind::idle. Zero is the whole device.
    uint64_t queue = 0;
};

// Asks the driver to wait for up to this many nanoseconds.
using DriverWait = std::function<VkResult(uint64_t timeout)>;

// Gives VK_TIMEOUT when time runs out. The wait then stays open, and the thread's next call for the
// same thing carries it on, so that a loop which polls is one wait.
VkResult awaitDevice(Device& device, const Awaited& awaited, uint64_t timeout,
                     const DriverWait& driverWait);

// This thread has turned to other work, and so no longer waits for what it last polled.
void abandonWait();
