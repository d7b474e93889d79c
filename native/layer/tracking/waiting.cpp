#include "layer/tracking/waiting.h"

#include "layer/recorder/recorder.h"
#include "layer/recorder/totals.h"

#include <algorithm>
#include <thread>
#include <utility>

namespace {

using std::chrono::nanoseconds;

// A wait that lasts this long is always recorded, and the SPIR-V of its pipelines is saved.
constexpr nanoseconds longWait = std::chrono::milliseconds(500);

class Wait {
public:
    Wait(Device& waitedOn, Awaited what) : device(waitedOn), awaited(std::move(what)) {
        if (awaited.kind == Awaited::Kind::idle) points = device.timeline.ends(awaited.queue);
        for (const Signal& signal : awaited.signals)
            points.push_back(device.timeline.pointOf(signal));
        const auto stalls = [&](const Point& point) { return device.timeline.isStalled(point); };
        isStalled = awaited.needsAll ? std::any_of(points.begin(), points.end(), stalls)
                                     : std::all_of(points.begin(), points.end(), stalls);
        if (++totals.waits <= recordedInFull) announce();
        // These calls take no timeout, so there would be no later chance.
        if (awaited.kind == Awaited::Kind::idle) becomeLong();
    }

    bool isFor(const Device& other, const Awaited& what) const {
        return &other == &device && what.kind == awaited.kind && what.signals == awaited.signals;
    }

    // The driver is asked in two steps, so that a long wait is noticed with no thread of the
    // layer's.
    VkResult carryOn(uint64_t timeout, const DriverWait& driverWait) {
        if (!isLong) {
            const nanoseconds left = std::max<nanoseconds>(longWait - age(), nanoseconds(0));
            const uint64_t first = std::min(timeout, static_cast<uint64_t>(left.count()));
            const VkResult result = ask(first, driverWait);
            if (result != VK_TIMEOUT || (first == timeout && age() < longWait)) return result;
            becomeLong();
            if (timeout != UINT64_MAX) timeout -= first;
        }
        return ask(timeout, driverWait);
    }

    // An abandoned wait may outlive its device, so only success touches that.
    void end(VkResult result) {
        if (result == VK_SUCCESS && (awaited.needsAll || points.size() == 1)) {
            for (const Point& point : points) device.timeline.finish(point);
        }
        for (const auto& pipeline : suspects) pipeline->acquit();
        totals.waitedMicroseconds += static_cast<uint64_t>(age().count()) / 1000;
        if (!isAnnounced) return;
        Event event("waited");
        event.number("ms", millisecondsIn(age()));
        event.integer("result", result);
    }

private:
    nanoseconds age() const { return Clock::now() - began; }

    VkResult ask(uint64_t timeout, const DriverWait& driverWait) const {
        if (device.playsDead) return VK_ERROR_DEVICE_LOST;
        if (!isStalled) return driverWait(timeout);
        // In steps, since "for ever" overflows a clock.
        for (uint64_t left = timeout; left > 0;) {
            const uint64_t step = std::min(left, static_cast<uint64_t>(longWait.count()));
            std::this_thread::sleep_for(nanoseconds(step));
            left -= step;
        }
        return VK_TIMEOUT;
    }

    void becomeLong() {
        isLong = true;
        suspects = device.timeline.unfinishedAt(points);
        for (const auto& pipeline : suspects) pipeline->suspect();
        if (!isAnnounced) announce();
    }

    void announce() {
        isAnnounced = true;
        uint64_t submission = 0;
        for (const Point& point : points) submission = std::max(submission, point.submission);
        constexpr const char* kindNames[] = {"fence", "semaphore", "idle"};
        Event event("wait");
        event.text("on", kindNames[static_cast<size_t>(awaited.kind)]);
        event.number("submission", submission);
        event.numbers("pipelines", numbersOf(device.timeline.unfinishedAt(points)));
        event.number("ms", millisecondsIn(age()));
    }

    Device& device;
    Awaited awaited;
    Points points;
    Pipelines suspects;
    Clock::time_point began = Clock::now();
    bool isStalled = false;
    bool isAnnounced = false;
    bool isLong = false;
};

// A plain pointer, since a program's statics may still wait after a thread_local's destructor ran.
thread_local Wait* openWait = nullptr;

void closeWait(VkResult result) {
    const std::unique_ptr<Wait> wait(std::exchange(openWait, nullptr));
    if (wait) wait->end(result);
}

} // namespace

VkResult awaitDevice(Device& device, const Awaited& awaited, uint64_t timeout,
                     const DriverWait& driverWait) {
    if (openWait && !openWait->isFor(device, awaited)) abandonWait();
    if (!openWait) openWait = new Wait(device, awaited);
    const VkResult result = device.noteLoss(openWait->carryOn(timeout, driverWait));
    if (result != VK_TIMEOUT) closeWait(result);
    return result;
}

void abandonWait() {
    closeWait(VK_TIMEOUT);
}
