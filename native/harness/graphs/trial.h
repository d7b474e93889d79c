#pragma once

#include "harness/graphs/oracle.h"
#include "harness/runner/mirror.h"

// One allocated graph, on the CPU and on the GPU. All of it lies in one buffer.
class GraphTrial {
public:
    // Makes the inputs and the CPU's results.
    GraphTrial(const GraphSpec& ofSpec, const BuiltGraph& ofGraph, Mirror& ofMirror,
               Backend* ofCpu);

    // Runs it on the GPU. If that goes wrong, it returns the status and adds what was seen.
    const char* faultOn(Backend* gpu, Json& json);

    // The worst of any run so far.
    double severity = 0;

private:
    size_t offsetOf(const Tensor& tensor) const;
    bool addStrayWrites(Json& json, const char* after) const;
    void measureNoise();

    const GraphSpec& spec;
    const BuiltGraph& built;
    Mirror& mirror;
    Backend* cpu;
    const Tensor& span;
    // The buffer before any op ran, and after the last run that was right.
    std::vector<char> before;
    std::vector<char> lastRight;
    std::vector<Expectation> expectations;
    uint64_t noiseRuns = 0;
};
