#pragma once

#include "harness/graph.h"
#include "harness/timing/partner.h"

#include <string>

// A case's graph, ready to be computed many times in one call, as `perf` does it.
class RepeatedGraph {
public:
    RepeatedGraph(Backend* onBackend, Graph* original);

    // The most runs that one call can hold.
    uint64_t maxRuns() const;
    // Wall-clock time, so that the host's part counts with the GPU's. It throws if ggml fails.
    uint64_t nanosecondsFor(uint64_t runs);

private:
    Backend* backend;
    std::vector<Tensor*> nodes;
    ScratchGraph scratch;
};

struct SamplingPlan {
    // How long a sample should take, and all samples of a case on both sides.
    uint64_t sampleNanoseconds = 0;
    uint64_t caseNanoseconds = 0;
    // A character for each turn: `1` where this side goes first. The first turn is the calibration.
    std::string order;
};

struct Samples {
    // How often each sample computed the graph.
    uint64_t runs = 0;
    std::vector<uint64_t> nanoseconds;
};

// Takes turns with the partner, which sleeps during each sample. It begins once both have their
// inputs and pipelines, and neither returns before the last sample. A side that can't run the case
// passes no graph, and gets no samples.
Samples takeTurns(RepeatedGraph* graph, const SamplingPlan& plan, Partner& partner);
