#include "harness/graphs/trial.h"

#include "harness/graph.h"
#include "harness/graphs/values.h"
#include "harness/runner/elements.h"

#include <algorithm>
#include <cstring>

static constexpr uint64_t maxNoiseRuns = 8;

static uint64_t seedOfFill(const GraphSpec& spec, size_t fill) {
    return spec.seed * 1000 + fill * 4;
}

static void computeOrRefuse(Backend* backend, Graph* graph) {
    const int status = ggml().backend_graph_compute(backend, graph);
    if (status != 0) throw Refusal("computing the graph gave status " + std::to_string(status));
}

GraphTrial::GraphTrial(const GraphSpec& ofSpec, const BuiltGraph& ofGraph, Mirror& ofMirror,
                       Backend* ofCpu)
    : spec(ofSpec), built(ofGraph), mirror(ofMirror), cpu(ofCpu), span(mirror.firstSpan()) {
    char* memory = mirror.memoryOf(span);
    std::memset(memory, spec.poison, ggml().nbytes(&span));
    for (size_t index = 0; index < built.fills.size(); ++index) {
        const Fill& fill = built.fills[index];
        writeValues(fill, mirror.memoryOf(*fill.tensor), seedOfFill(spec, index));
    }
    before.assign(memory, memory + ggml().nbytes(&span));

    std::vector<Tensor*> twins = nodesOf(built.graph);
    for (Tensor*& node : twins) node = mirror.onCpu(node);
    computeOrRefuse(cpu, ScratchGraph(twins.size()).of(twins));
    for (const Check& check : built.checks) {
        std::vector<float> keys;
        if (check.keys) keys = floatsOf(*check.keys, mirror.memoryOf(*check.keys));
        expectations.emplace_back(check, std::move(keys), mirror.memoryOf(*check.tensor));
    }
}

size_t GraphTrial::offsetOf(const Tensor& tensor) const {
    return static_cast<size_t>(tensor.data - span.data);
}

const char* GraphTrial::faultOn(Backend* gpu, Json& json) {
    std::copy(before.begin(), before.end(), mirror.memoryOf(span));
    mirror.upload();
    computeOrRefuse(gpu, built.graph);
    const char* after = mirror.download(gpu, span);
    if (!lastRight.empty() && std::equal(lastRight.begin(), lastRight.end(), after)) return nullptr;
    if (addStrayWrites(json, after)) return "out-of-bounds";
    for (size_t index = 0; index < expectations.size(); ++index) {
        const char* result = after + offsetOf(*built.checks[index].tensor);
        const Expectation& expectation = expectations[index];
        double found = expectation.severityOf(result);
        while (found > 1 && noiseRuns < maxNoiseRuns) {
            measureNoise();
            found = expectation.severityOf(result);
        }
        severity = std::max(severity, found);
        if (found <= 1) continue;
        expectation.explain(json, result);
        return lastRight.empty() ? "wrong" : "unstable";
    }
    lastRight.assign(after, after + before.size());
    return nullptr;
}

// Only the elements of results may change: no guard, no input, and no gap of a view.
bool GraphTrial::addStrayWrites(Json& json, const char* after) const {
    std::vector<const Tensor*> results;
    for (const Tensor* node : nodesOf(built.graph)) {
        if (!isViewOp(*node)) results.push_back(node);
    }
    for (const Check& check : built.checks) results.push_back(check.tensor);
    std::vector<char> allowed = before;
    for (const Tensor* result : results) {
        const size_t start = offsetOf(*result);
        forEachRun(*result, [&](size_t offset, size_t bytes) {
            std::memcpy(&allowed[start + offset], after + start + offset, bytes);
        });
    }
    if (std::equal(allowed.begin(), allowed.end(), after)) return false;
    const char* first = std::mismatch(allowed.begin(), allowed.end(), after).second;
    const Tensor& output = *built.checks.at(0).tensor;
    json.beginObject("stray");
    json.integer("offset", first - (after + offsetOf(output)));
    json.number("resultBytes", ggml().nbytes(&output));
    json.end();
    return true;
}

// The CPU computes the graph again with plain tensors for views, no poison, and inputs that are
// moved a little. What changes with that is ill-conditioned, or the CPU's own mistake.
void GraphTrial::measureNoise() {
    const BuiltGraph dense(spec, true);
    const std::unique_ptr<Buffer, GgmlDeleter> buffer(
        ggml().backend_alloc_ctx_tensors(dense.context.get(), cpu));
    if (!buffer) throw std::bad_alloc();
    std::memset(ggml().backend_buffer_get_base(buffer.get()), 0,
                ggml().backend_buffer_get_size(buffer.get()));
    // In pairs of opposite moves, so that a value on the edge of a step falls on both sides.
    const Jitter jitter{noiseRuns % 2 == 0 ? spec.jitter : -spec.jitter, noiseRuns / 2};
    noiseRuns = spec.jitter > 0 ? noiseRuns + 1 : maxNoiseRuns;
    for (size_t index = 0; index < dense.fills.size(); ++index) {
        const Fill& fill = dense.fills[index];
        writeValues(fill, fill.tensor->data, seedOfFill(spec, index), jitter);
    }
    try {
        computeOrRefuse(cpu, dense.graph);
    } catch (const Refusal&) {
        // That is no fault of the GPU's, and the first result stands alone.
        return;
    }
    for (size_t index = 0; index < expectations.size(); ++index) {
        expectations[index].widen(*dense.checks[index].tensor);
    }
}
