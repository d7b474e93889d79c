#include "harness/timing/sampling.h"

#include <algorithm>
#include <stdexcept>

namespace {

// As many as the graphs of `perf` have.
constexpr size_t maxNodes = 8192;

// The nodes from the first that a backend computes. Later views stay, since fusions match on them.
std::vector<Tensor*> nodesToRepeat(Graph* graph) {
    std::vector<Tensor*> nodes;
    for (Tensor* node : nodesOf(graph)) {
        if (node->op != opNone && !(nodes.empty() && isViewOp(*node))) nodes.push_back(node);
    }
    return nodes;
}

uint64_t runsIn(uint64_t nanoseconds, uint64_t ofOneRun, const RepeatedGraph& graph) {
    return std::clamp<uint64_t>(nanoseconds / std::max<uint64_t>(ofOneRun, 1), 1, graph.maxRuns());
}

// The time of one run. Submitting costs more than a small op does, so that is timed again in bulk.
uint64_t calibrate(RepeatedGraph& graph, const SamplingPlan& plan) {
    const uint64_t alone = graph.nanosecondsFor(1);
    const uint64_t runs = runsIn(plan.sampleNanoseconds, alone, graph);
    return std::max<uint64_t>(runs == 1 ? alone : graph.nanosecondsFor(runs) / runs, 1);
}

} // namespace

RepeatedGraph::RepeatedGraph(Backend* onBackend, Graph* original)
    : backend(onBackend), nodes(nodesToRepeat(original)),
      scratch(maxNodes + nodesOf(original).size()) {
    // This compiles the pipelines.
    nanosecondsFor(1);
}

uint64_t RepeatedGraph::maxRuns() const {
    return std::max<size_t>(maxNodes / std::max<size_t>(nodes.size(), 1), 1);
}

uint64_t RepeatedGraph::nanosecondsFor(uint64_t runs) {
    Graph* graph = scratch.of({});
    // Expanding counts each node's uses, without which a backend fuses nothing.
    for (Tensor* node : nodes) ggml().build_forward_expand(graph, node);
    for (uint64_t run = 1; run < runs; ++run) {
        for (Tensor* node : nodes) ggml().graph_add_node(graph, node);
    }
    const uint64_t started = nanosecondsNow();
    const int status = ggml().backend_graph_compute(backend, graph);
    if (status != 0) throw std::runtime_error("ggml failed with status " + std::to_string(status));
    return nanosecondsNow() - started;
}

Samples takeTurns(RepeatedGraph* graph, const SamplingPlan& plan, Partner& partner) {
    const auto inTurn = [&](size_t turn, const auto& work) {
        const bool isFirst = plan.order.at(turn) == '1';
        partner.meet();
        if (graph && isFirst) work();
        partner.meet();
        if (graph && !isFirst) work();
    };
    uint64_t own = 0;
    inTurn(0, [&] { own = calibrate(*graph, plan); });
    const uint64_t others = partner.meet(own).value_or(0);
    if (!graph) return {};

    // Both work these out alike. The slower side sets them, so that no sample grows long.
    const uint64_t slower = std::max(own, others);
    Samples samples{runsIn(plan.sampleNanoseconds, slower, *graph), {}};
    // The GPU has just served the other process, and takes a few hundred microseconds to come back.
    // One run before each sample absorbs that, unless a run is so long that it does not matter.
    const uint64_t leadRuns = slower < 5 * plan.sampleNanoseconds ? 1 : 0;
    const uint64_t turns = std::min<uint64_t>(
        plan.caseNanoseconds / 2 / (leadRuns + samples.runs) / slower, plan.order.size() - 1);
    if (others == 0 || turns == 0) return {1, {own}};
    for (size_t turn = 1; turn <= turns; ++turn) {
        inTurn(turn, [&] {
            if (leadRuns > 0) graph->nanosecondsFor(leadRuns);
            samples.nanoseconds.push_back(graph->nanosecondsFor(samples.runs));
        });
    }
    partner.meet();
    return samples;
}
