#include "layer/faults/injector.h"

#include "layer/recorder/recorder.h"

#include <algorithm>

namespace {

// The nth output of SplitMix64, from 0 up to 1. It is the same with every standard library.
double nthDraw(uint64_t seed, uint64_t nth) {
    uint64_t bits = seed + nth * 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return static_cast<double>((bits ^ (bits >> 31)) >> 11) * 0x1p-53;
}

bool aimsAt(const Fault& fault, const Pipelines& pipelines) {
    const auto isTarget = [&](const auto& pipeline) {
        return pipeline->shader->key == fault.shader;
    };
    return fault.shader.empty() || std::any_of(pipelines.begin(), pipelines.end(), isTarget);
}

void recordFault(FaultKind kind) {
    Event event("fault");
    event.text("kind", nameOf(kind));
    if (threadNote().compiling != 0) event.number("pipeline", threadNote().compiling);
}

} // namespace

void Injector::arm(std::vector<Fault> list) {
    faults = std::move(list);
    calls.resize(faults.size());
    ownSeed = static_cast<uint64_t>(Clock::now().time_since_epoch().count());
}

const Fault* Injector::strike(FaultKind kind, const Pipelines& pipelines) {
    const Fault* struck = nullptr;
    for (size_t index = 0; index < faults.size(); ++index) {
        const Fault& fault = faults[index];
        if (fault.kind != kind || !aimsAt(fault, pipelines)) continue;
        const std::lock_guard lock(mutex);
        const uint64_t call = ++calls[index];
        if (call < fault.firstCall || call > fault.lastCall) continue;
        if (nthDraw(fault.seed.value_or(ownSeed + index), call) < fault.probability)
            struck = &fault;
    }
    if (struck) recordFault(kind);
    return struck;
}
