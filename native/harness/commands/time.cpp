// Times upstream's cases or the script's graphs, in turns with a process of the other side's build.

#include "harness/commands/commands.h"
#include "harness/graphs/values.h"
#include "harness/program/program.h"
#include "harness/program/seeding.h"
#include "harness/program/walk.h"
#include "harness/report.h"
#include "harness/timing/sampling.h"
#include "layer/text.h"

#include <algorithm>
#include <cstdlib>

namespace {

struct TimedCase {
    size_t place;
    std::string order;
};

class Timer : public CaseVisitor {
public:
    Timer(const Script& script, Partner& other) : partner(other), seed(script.number("seed")) {
        deadline = nanosecondsNow() + script.number("script-microseconds") * 1000;
        plan.sampleNanoseconds = script.number("sample-microseconds") * 1000;
        plan.caseNanoseconds = script.number("case-microseconds") * 1000;
        for (const ScriptLine& line : script.lines) {
            if (line.keyword != "case") continue;
            cases.push_back({wholeNumber(line.words.at(0), "a place"), line.words.at(1)});
        }
    }

    // Both sides must keep the script's order, and a walk only goes forward.
    void timeListedCases() {
        while (next < cases.size() && !isOver) {
            std::vector<size_t> places{cases[next].place};
            for (size_t at = next + 1; at < cases.size() && cases[at].place > places.back(); ++at) {
                places.push_back(cases[at].place);
            }
            const size_t end = next + places.size();
            CaseSet wanted(places);
            walking = &wanted;
            walkCases(wanted, *this);
            if (next < end) return;
        }
    }

    // A case's place is then that of its graph.
    void timeGraphs(const std::vector<GraphSpec>& graphs, BackendDevice* device) {
        const std::unique_ptr<Backend, GgmlDeleter> gpu(ggml().backend_dev_init(device, nullptr));
        while (next < cases.size() && !isOver) {
            begin(cases[next].place);
            finish(timeGraph(graphs.at(cases[next].place), gpu.get()));
        }
    }

    void begin(size_t /*place*/) override {
        started = busyNanoseconds();
        plan.order = cases[next].order;
        samples.reset();
        // Both sides get the same inputs, so their routing and sorting do the same work.
        inputs.random = Random(seed);
        setInputTarget(&inputs);
    }

    bool compare(const Comparison& it) override {
        compute(it.tested, it.graph);
        return true;
    }

    // Only a case's first graph counts. Any more are that one again.
    int compute(Backend* backend, Graph* graph) override {
        if (samples) return 0;
        RepeatedGraph repeated(backend, graph);
        samples = takeTurns(&repeated, plan, partner);
        return 0;
    }

    void finish(const std::string& printed) override {
        setInputTarget(nullptr);
        if (!samples) samples = takeTurns(nullptr, plan, partner);
        Report report("samples");
        report.number("index", next++);
        report.text("printed", printed);
        report.number("runs", samples->runs);
        report.numbers("nanoseconds", samples->nanoseconds);
        report.number("busyNanoseconds", busyNanoseconds() - started);
        // Either side's clock stops both.
        const bool isLate = nanosecondsNow() > deadline;
        isOver = partner.meet(isLate ? 1 : 0).value_or(1) != 0 || isLate;
        // A walk ends when none of its cases is left.
        if (isOver && walking)
            for (const TimedCase& it : cases) walking->take(it.place);
    }

private:
    // Returns what the program would have printed of a case that it could not run.
    const char* timeGraph(const GraphSpec& spec, Backend* gpu) {
        const BuiltGraph built(spec, false);
        const std::vector<Tensor*> nodes = nodesOf(built.graph);
        const auto isSupported = [&](Tensor* it) { return ggml().backend_supports_op(gpu, it); };
        if (!std::all_of(nodes.begin(), nodes.end(), isSupported)) return "not supported";
        const std::unique_ptr<Buffer, GgmlDeleter> buffer(allocate(built.context.get(), gpu));
        if (!buffer) return "failed to allocate tensors";
        for (const Fill& fill : built.fills) {
            std::vector<char> bytes(ggml().nbytes(fill.tensor));
            writeValues(fill, bytes.data(), spec.seed);
            write(fill.tensor, bytes.data(), 0, bytes.size());
        }
        compute(gpu, built.graph);
        return "";
    }

    uint64_t busyNanoseconds() const { return nanosecondsNow() - partner.waitedNanoseconds(); }

    Partner& partner;
    uint64_t seed;
    SamplingPlan plan;
    std::vector<TimedCase> cases;
    size_t next = 0;
    uint64_t deadline = 0;
    bool isOver = false;
    CaseSet* walking = nullptr;

    InputTarget inputs{Random(0), nullptr};
    std::optional<Samples> samples;
    uint64_t started = 0;
};

} // namespace

void timeCases(const Script& script) {
    const char* folder = std::getenv("VKLAB_MEETING_FOLDER");
    if (!folder) throw std::runtime_error("it was not started together with a partner");
    Partner partner(folder, script.word("side") == "base");
    BackendDevice* device = openDevice();
    replaceUniformInputs();
    Timer timer(script, partner);
    const std::vector<GraphSpec> graphs = graphsOf(script);
    if (graphs.empty())
        timer.timeListedCases();
    else
        timer.timeGraphs(graphs, device);
}
