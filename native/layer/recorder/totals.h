#pragma once

#include <atomic>
#include <cstdint>

// Of the whole process. The counts also give pipelines and submissions their numbers.
struct Totals {
    std::atomic<uint32_t> pipelines{0};
    std::atomic<uint64_t> submissions{0};
    std::atomic<uint64_t> waits{0};
    std::atomic<uint64_t> waitedMicroseconds{0};
    std::atomic<uint64_t> allocations{0};
    std::atomic<uint64_t> liveBytes{0};
    std::atomic<uint64_t> peakBytes{0};

    // Whether these bytes made a new peak.
    bool addLiveBytes(uint64_t bytes);
};

inline Totals totals;

void recordTotals();

// So that a process which is killed leaves recent ones.
void recordTotalsEverySecond();
