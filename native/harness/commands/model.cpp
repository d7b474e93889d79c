// Lets one of llama.cpp's tools run its model, and has ggml's scheduler stop after every node. That
// keeps the backend from fusing nodes, and lets each be compared with the CPU.

#include "harness/commands/commands.h"
#include "harness/model/node-check.h"
#include "harness/program/program.h"
#include "harness/report.h"
#include "layer/text.h"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

namespace {

void addNode(Json& json, const char* key, const Tensor& node) {
    json.beginObject(key);
    json.text("op", ggml().op_desc(&node));
    json.text("name", node.name);
    json.beginArray("sources");
    for (const Tensor* source : node.sources) {
        if (!source) continue;
        json.beginObject();
        json.text("type", ggml().type_name(source->type));
        json.numbers("shape", {source->ne, source->ne + tensorDimensions});
        json.end();
    }
    json.end();
    json.end();
}

bool isComputed(const Tensor& node) {
    return node.op != opNone && !isViewOp(node) && ggml().nelements(&node) > 0;
}

class ModelStepper {
public:
    explicit ModelStepper(const Script& script) {
        for (const ScriptLine& line : script.lines) {
            if (line.keyword == "together") {
                togetherFrom = wholeNumber(line.words.at(0), "a place");
                togetherUntil = wholeNumber(line.words.at(1), "a place");
            }
            if (line.keyword == "tolerance")
                tolerances[line.words.size() > 1 ? line.words[1] : ""] =
                    std::stod(line.words.at(0));
        }
    }

    void beginGraph(Scheduler* ofGraph, Graph* graph) {
        scheduler = ofGraph;
        std::vector<Tensor*> nodes = nodesOf(graph);
        const auto isIdle = [](const Tensor* node) { return !isComputed(*node); };
        nodes.erase(std::remove_if(nodes.begin(), nodes.end(), isIdle), nodes.end());
        pending = {nodes.begin(), nodes.end()};
        place = 0;
        if (++graphs == 1) reportGraph(nodes);
    }

    // Says whether the scheduler must stop once it has computed this node.
    bool before(const Tensor& node) {
        if (pending.erase(&node) == 0) return false;
        // A check downloads all weights, so only graphs 1, 2, 4, 8 and so on get it.
        const bool isChecked = !tolerances.empty() && (graphs & (graphs - 1)) == 0;
        if (isChecked && !ggml().backend_buffer_is_host(node.buffer)) beginCheck(node);
        ++place;
        return place <= togetherFrom || place >= togetherUntil;
    }

    void after(const Tensor& node) {
        if (check && !check->isRight()) {
            Report report("wrong-node");
            addNode(report, "node", node);
            check->explain(report);
            tolerances.clear();
        }
        check.reset();
    }

private:
    void reportGraph(const std::vector<Tensor*>& nodes) const {
        Report report("graph");
        report.number("nodes", nodes.size());
        report.beginArray("together");
        for (size_t at = togetherFrom; at < std::min(togetherUntil, nodes.size()); ++at) {
            // A long list would outgrow a line, and only its ends are of use.
            if (at - togetherFrom < maxNamedNodes || at + 1 == togetherUntil)
                addNode(report, nullptr, *nodes[at]);
        }
        report.end();
    }

    void beginCheck(const Tensor& node) {
        if (const Tensor* source = pendingSourceOf(node)) {
            Report report("early-node");
            addNode(report, "node", node);
            addNode(report, "source", *source);
            tolerances.clear();
            return;
        }
        if (!cpu) cpu.reset(ggml().backend_dev_init(ggml().backend_dev_by_name("CPU"), nullptr));
        // Inputs may still be on their way to the GPU.
        ggml().backend_sched_synchronize(scheduler);
        check.emplace(cpu.get(), node, toleranceOf(node));
    }

    const Tensor* pendingSourceOf(const Tensor& node) const {
        for (const Tensor* source : node.sources) {
            while (source && isViewOp(*source)) source = source->sources[0];
            if (pending.count(source) > 0) return source;
        }
        return nullptr;
    }

    double toleranceOf(const Tensor& node) const {
        const auto own = tolerances.find(ggml().op_name(node.op));
        return own == tolerances.end() ? tolerances.at("") : own->second;
    }

    static constexpr size_t maxNamedNodes = 16;

    // Places count the nodes that are computed. The nodes at these go to the backend as one graph.
    size_t togetherFrom = 0;
    size_t togetherUntil = 0;
    // By op, with "" for any other. With none, no node is checked.
    std::map<std::string, double> tolerances;

    Scheduler* scheduler = nullptr;
    size_t graphs = 0;
    size_t place = 0;
    std::set<const Tensor*> pending;
    std::unique_ptr<Backend, GgmlDeleter> cpu;
    std::optional<NodeCheck> check;
};

ModelStepper* stepper = nullptr;

bool onNode(Tensor* node, bool isBefore, void* /*user*/) {
    if (isBefore) return stepper->before(*node);
    stepper->after(*node);
    return true;
}

} // namespace

extern "C" int ggml_backend_sched_graph_compute_async(Scheduler* scheduler, Graph* graph) {
    if (stepper) {
        stepper->beginGraph(scheduler, graph);
        ggml().backend_sched_set_eval_callback(scheduler, onNode, nullptr);
    }
    return ggml().backend_sched_graph_compute_async(scheduler, graph);
}

void stepThroughModel(const Script& script) {
    ModelStepper own(script);
    stepper = &own;
    // The tool's log has a thread of its own, so a last report could land in the middle of a line.
    std::exit(runProgram());
}
