// Runs or traces graphs that vklab describes, in place of the program's own cases.

#include "harness/commands/commands.h"
#include "harness/dry/leftovers.h"
#include "harness/dry/trace.h"
#include "harness/graph.h"
#include "harness/graphs/subgroups.h"
#include "harness/graphs/trial.h"
#include "harness/graphs/unclamped.h"
#include "harness/program/program.h"
#include "harness/report.h"
#include "harness/runner/buffer-cache.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <set>
#include <utility>

namespace {

using OwnedBackend = std::unique_ptr<Backend, GgmlDeleter>;

const Tensor* firstDeclined(Backend* backend, Graph* graph) {
    for (const Tensor* node : nodesOf(graph)) {
        if (!ggml().backend_supports_op(backend, node)) return node;
    }
    return nullptr;
}

void requireRoom(Backend* gpu, Context* context) {
    BufferType* type = ggml().backend_get_default_buffer_type(gpu);
    const size_t limit = ggml().backend_buft_get_max_size(type);
    size_t bytes = 0;
    for (Tensor* it = ggml().get_first_tensor(context); it;
         it = ggml().get_next_tensor(context, it)) {
        if (!it->viewSource) bytes += ggml().nbytes(it) + ggml().backend_buft_get_alignment(type);
    }
    if (bytes <= limit) return;
    throw Refusal("it is too large for the device: its tensors take " +
                  std::to_string(bytes >> 20) + " MiB, and one buffer holds " +
                  std::to_string(limit >> 20));
}

class GraphWorker {
public:
    // With no repeats, graphs are only traced.
    GraphWorker(BackendDevice* ofDevice, uint64_t ofRepeats)
        : device(ofDevice), repeats(ofRepeats),
          cpu(ggml().backend_dev_init(ggml().backend_dev_by_name("CPU"), nullptr)) {
        // An abort can be caught only on the thread that called ggml.
        setThreads(cpu.get(), 1);
    }

    void take(size_t place, const GraphSpec& spec) {
        Report("start").number("place", place);
        Report result("graph");
        result.number("place", place);
        // A backend keeps its descriptors from one graph to the next.
        OwnedBackend& gpu = gpus[spec.isUnclamped ? 1 : 0];
        if (!gpu) gpu.reset(ggml().backend_dev_init(device, nullptr));
        setUnclamped(spec.isUnclamped);
        isOnGpu = false;
        const int64_t started = ggml().time_us();
        try {
            result.text("status", statusOf(place, spec, gpu.get(), result));
        } catch (const Refusal& refusal) {
            result.text("status", isOnGpu ? "abort" : "discarded");
            result.text("message", refusal.what());
            // It stopped in the middle of its work.
            if (isOnGpu) gpu.reset();
        }
        result.integer("microseconds", ggml().time_us() - started);
        mirror.clear();
        if (buffer) buffers.release(std::exchange(buffer, nullptr));
    }

private:
    const char* statusOf(size_t place, const GraphSpec& spec, Backend* gpu, Json& result) {
        const BuiltGraph built(spec, false);
        requireRoom(gpu, built.context.get());
        if (firstDeclined(gpu, built.graph)) return "unsupported";
        if (const Tensor* node = firstDeclined(cpu.get(), built.graph))
            throw Refusal(std::string("the CPU does not support this ") + ggml().op_desc(node));
        buffer = buffers.allocate(built.context.get(), gpu);
        if (!buffer) throw Refusal("it is too large for the device's free memory");
        if (repeats == 0) return steadyTrace(built, result);

        mirror.add(built.context.get());
        GraphTrial trial(spec, built, mirror, cpu.get());
        Report("gpu").number("place", place);
        isOnGpu = true;
        const char* fault = nullptr;
        for (uint64_t run = 0; run < repeats && !fault; ++run) fault = trial.faultOn(gpu, result);
        result.number("permille", static_cast<uint64_t>(std::min(trial.severity, 1e9) * 1000));
        return fault ? fault : "passed";
    }

    // Making a pipeline leaves other things on the stack than finding it made does.
    const char* steadyTrace(const BuiltGraph& built, Json& result) {
        isOnGpu = true;
        const char* status = nullptr;
        while (!status) status = trace(built, result);
        return status;
    }

    // Null if the graph met a pipeline for the first time.
    const char* trace(const BuiltGraph& built, Json& result) {
        // A trace must not depend on what earlier graphs left in the backend.
        const OwnedBackend fresh(ggml().backend_dev_init(device, nullptr));
        const Trace traced;
        clearStack();
        ggml().backend_graph_compute(fresh.get(), built.graph);
        if (std::any_of(traced.pipelines.begin(), traced.pipelines.end(), isMisledAboutSubgroups))
            return "unsupported";
        const size_t known = pipelinesMet.size();
        pipelinesMet.insert(traced.pipelines.begin(), traced.pipelines.end());
        if (pipelinesMet.size() > known) return nullptr;
        result.numbers("pipelines", reportPipelines(traced.pipelines));
        result.number("commands", traced.commands);
        result.number("invocations", traced.invocations);
        if (!traced.isOpaque) result.text("hash", traced.digits());
        if (!traced.isOpaque) result.text("exactHash", traced.exactDigits());
        return "passed";
    }

    BackendDevice* device;
    uint64_t repeats;
    BufferCache buffers;
    Buffer* buffer = nullptr;
    Mirror mirror;
    std::set<const DryPipeline*> pipelinesMet;
    OwnedBackend cpu;
    OwnedBackend gpus[2];
    bool isOnGpu = false;
};

} // namespace

void runGraphs(const Script& script) {
    const std::vector<GraphSpec> graphs = graphsOf(script);
    const uint64_t repeats = script.number("repeats");
    if (repeats == 0) beginDryPass();
    reportSubgroupSize(static_cast<uint32_t>(script.number("reported-subgroup")));
    keepFreedMemory();
    BackendDevice* device = openDevice();
    throwOnAbort();
    using Clock = std::chrono::steady_clock;
    const auto deadline = Clock::now() + std::chrono::milliseconds(script.number("milliseconds"));
    std::atomic<size_t> next{0};
    onThreads(script.number("workers"), [&] {
        GraphWorker worker(device, repeats);
        while (Clock::now() < deadline) {
            const size_t place = next++;
            if (place >= graphs.size()) break;
            worker.take(place, graphs[place]);
        }
    });
}
