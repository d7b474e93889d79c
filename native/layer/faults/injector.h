#pragma once

#include "layer/faults/fault.h"
#include "layer/recorder/pipeline.h"

// Decides which calls the faults strike.
class Injector {
public:
    void arm(std::vector<Fault> list);

    // Counts a call that involves these pipelines. If a fault strikes it, records and gives that.
    const Fault* strike(FaultKind kind, const Pipelines& pipelines = {});

private:
    std::vector<Fault> faults;
    std::mutex mutex;
    std::vector<uint64_t> calls;
    uint64_t ownSeed = 0;
};
