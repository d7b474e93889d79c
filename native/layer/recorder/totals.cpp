#include "layer/recorder/totals.h"

#include "layer/recorder/recorder.h"

bool Totals::addLiveBytes(uint64_t bytes) {
    const uint64_t live = liveBytes += bytes;
    uint64_t peak = peakBytes;
    while (live > peak) {
        if (peakBytes.compare_exchange_weak(peak, live)) return true;
    }
    return false;
}

void recordTotals() {
    Event event("totals");
    event.number("submissions", totals.submissions);
    event.number("waits", totals.waits);
    event.number("waitedMs", totals.waitedMicroseconds / 1000);
    event.number("allocations", totals.allocations);
    event.number("liveBytes", totals.liveBytes);
    event.number("peakBytes", totals.peakBytes);
}

void recordTotalsEverySecond() {
    static std::atomic<uint64_t> lastSecond{0};
    const uint64_t second = millisecondsIn(Clock::now().time_since_epoch()) / 1000;
    if (lastSecond.exchange(second) != second) recordTotals();
}
