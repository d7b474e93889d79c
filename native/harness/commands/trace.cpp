#include "harness/dry/trace.h"
#include "harness/commands/commands.h"
#include "harness/dry/leftovers.h"
#include "harness/dry/names.h"
#include "harness/graph.h"
#include "harness/program/program.h"
#include "harness/program/walk.h"
#include "harness/report.h"

#include <optional>
#include <set>
#include <utility>

namespace {

void addTensor(Hash& hash, const Tensor& tensor) {
    hash.addText(ggml().type_name(tensor.type)).addText(ggml().op_desc(&tensor));
    hash.addBytes(tensor.ne, sizeof tensor.ne).addBytes(tensor.nb, sizeof tensor.nb);
    hash.addBytes(tensor.opParams, sizeof tensor.opParams).add(tensor.viewOffset);
}

// About how long the CPU takes over a node: a product costs a row's length for each result.
uint64_t costOf(const Tensor& node) {
    const std::string_view op = ggml().op_name(node.op);
    const Tensor* const* sources = node.sources;
    int64_t perResult = 1;
    if (op.rfind("MUL_MAT", 0) == 0) perResult = sources[0]->ne[0] / 16;
    if (op == "FLASH_ATTN_EXT") perResult = sources[1]->ne[1] / 4;
    auto cost = static_cast<uint64_t>(ggml().nelements(&node) * (1 + perResult));
    for (const Tensor* source : node.sources) cost += source ? ggml().nbytes(source) / 2 : 0;
    return cost;
}

class Tracer : public CaseVisitor {
public:
    explicit Tracer(bool brief) : isBrief(brief) {}

    void begin(size_t taken) override {
        place = taken;
        cost = 0;
        isComputed = false;
        trace.emplace();
    }

    bool wantsInputs() const override { return false; }
    void write(Tensor* /*tensor*/, const void* /*data*/, size_t /*at*/, size_t /*bytes*/) override {
    }
    void read(const Tensor* /*tensor*/, void* data, size_t /*at*/, size_t bytes) override {
        std::memset(data, 0, bytes);
    }

    bool compare(const Comparison& it) override {
        traceGraph(it.tested, it.graph, !it.checkedNodes.empty());
        return true;
    }

    int compute(Backend* backend, Graph* graph) override {
        traceGraph(backend, graph, true);
        return 0;
    }

    void finish(const std::string& printed) override {
        const std::vector<uint64_t> pipelines = reportPipelines(trace->pipelines);
        Report report("trace");
        report.number("place", place);
        report.text("printed", printed);
        if (!isComputed) return;
        if (!trace->isOpaque) report.text("hash", trace->digits());
        if (!trace->isOpaque) report.text("exactHash", trace->exactDigits());
        report.numbers("pipelines", pipelines);
        report.number("commands", trace->commands);
        report.number("cost", cost);
        if (trace->emptyDispatches > 0) report.number("emptyDispatches", trace->emptyDispatches);
        if (trace->objections.empty()) return;
        report.beginArray("objections");
        for (const std::string& objection : trace->objections) report.text(nullptr, objection);
        report.end();
    }

private:
    // Only a case's first graph counts. Any more are that one again.
    void traceGraph(Backend* programs, Graph* graph, bool isWhole) {
        if (std::exchange(isComputed, true)) return;
        std::vector<Tensor*> nodes = nodesOf(graph);
        nodes.erase(std::remove_if(nodes.begin(), nodes.end(),
                                   [](const Tensor* node) { return node->op == opNone; }),
                    nodes.end());
        for (const Tensor* node : nodes) cost += isViewOp(*node) ? 0 : costOf(*node);
        // Making a pipeline leaves other things on the stack than finding it made does.
        for (size_t known = SIZE_MAX; known != pipelinesMet.size();) {
            known = pipelinesMet.size();
            traceNodes(ggml().backend_get_device(programs), isWhole ? graph : nullptr, nodes);
            if (!isBrief) pipelinesMet.insert(trace->pipelines.begin(), trace->pipelines.end());
        }
    }

    // A backend keeps buffers and choices from one graph to the next. A new one makes the trace
    // independent of earlier cases, and a second round shows what it does with what it kept.
    void traceNodes(BackendDevice* device, Graph* whole, const std::vector<Tensor*>& nodes) {
        trace.emplace();
        for (const Tensor* node : nodes) {
            addTensor(trace->hash, *node);
            for (const Tensor* source : node->sources) {
                if (source) addTensor(trace->hash, *source);
            }
        }
        const std::unique_ptr<Backend, GgmlDeleter> backend(
            ggml().backend_dev_init(device, nullptr));
        for (int round = 0; round < (isBrief ? 1 : 2); ++round) {
            if (whole)
                computeDry(backend.get(), whole);
            else
                for (Tensor* node : nodes) computeDry(backend.get(), oneNode.of({node}));
        }
    }

    void computeDry(Backend* backend, Graph* graph) {
        clearStack();
        trace->add("status", ggml().backend_graph_compute(backend, graph));
    }

    // Only what each case dispatches is wanted, and no hash is to be compared.
    bool isBrief;
    std::set<const DryPipeline*> pipelinesMet;
    size_t place = 0;
    uint64_t cost = 0;
    bool isComputed = false;
    std::optional<Trace> trace;
    ScratchGraph oneNode{1};
};

} // namespace

void traceCases(const Script& script) {
    CaseSet cases(unpackRanges(script.word("cases")));
    beginDryPass();
    BackendDevice* device = openDevice();
    bufferReports(script.has("buffered"));
    const bool isBrief = script.has("brief");
    if (!isBrief) reportNames(device);
    onThreads(script.number("workers"), [&] {
        Tracer tracer(isBrief);
        walkCases(cases, tracer);
    });
    bufferReports(false);
}
