// Runs upstream's own cases, and lets the program judge them. Only the plumbing is the harness's:
// where inputs are made, how they travel, and which results need no measuring.

#include "harness/commands/commands.h"
#include "harness/graph.h"
#include "harness/program/program.h"
#include "harness/program/seeding.h"
#include "harness/program/walk.h"
#include "harness/report.h"
#include "harness/runner/buffer-cache.h"
#include "harness/runner/elements.h"
#include "harness/runner/memory-budget.h"
#include "harness/runner/mirror.h"

#include <chrono>
#include <deque>
#include <optional>
#include <thread>
#include <utility>

namespace {

// What all workers share.
struct Run {
    uint64_t seed = 0;
    std::atomic<size_t> workersLeft{0};
    MemoryBudget memory{};
};

// The program names a tolerance only when it is broken, as in `ERR = 0.5 > 0.0005`.
double toleranceIn(const std::string& printed) {
    constexpr double usual = 1e-7;
    const size_t sign = printed.rfind(" > ");
    return sign == std::string::npos ? usual : std::strtod(&printed[sign + 3], nullptr);
}

class Runner : public CaseVisitor {
public:
    explicit Runner(Run& shared) : run(shared) {}

    void begin(size_t taken) override {
        Report("start").number("place", taken);
        result.emplace("result");
        result->number("place", taken);
        started = std::chrono::steady_clock::now();
        stage = Stage::makingInputs;
        isExplained = false;
        inputs.random = Random(run.seed);
        setInputTarget(&inputs);
    }

    Buffer* allocate(Context* context, Backend* backend) override {
        if (!share) share.emplace(run.memory, bytesIn(context));
        Buffer* buffer = buffers.allocate(context, backend);
        if (buffer) mirror.add(context);
        return buffer;
    }

    void release(Buffer* buffer) override { buffers.release(buffer); }

    void write(Tensor* tensor, const void* data, size_t offset, size_t bytes) override {
        if (stage != Stage::makingInputs) return CaseVisitor::write(tensor, data, offset, bytes);
        if (bytes > 0) std::memcpy(placeIn(*tensor, offset, bytes), data, bytes);
    }

    void read(const Tensor* tensor, void* data, size_t offset, size_t bytes) override {
        if (stage != Stage::makingInputs) return CaseVisitor::read(tensor, data, offset, bytes);
        if (bytes > 0) std::memcpy(data, placeIn(*tensor, offset, bytes), bytes);
    }

    bool compare(const Comparison& it) override {
        // Some cases go on to compare the GPU with itself, on what it now holds.
        if (stage != Stage::makingInputs) return CaseVisitor::compare(it);
        stage = Stage::compared;
        mirror.upload();
        // Cores that other workers have left go to the reference of the last cases.
        setThreads(it.reference, std::clamp<size_t>(cores / run.workersLeft, 1, maxCpuThreads));
        const std::vector<Tensor*> nodes = nodesOf(it.graph);
        if (it.checkedNodes.empty())
            compareEachNode(it, nodes);
        else
            compareWhole(it, nodes);
        return true;
    }

    void finish(const std::string& printed) override {
        const std::chrono::nanoseconds took = std::chrono::steady_clock::now() - started;
        result->text("printed", printed);
        result->number("microseconds", static_cast<uint64_t>(took.count() / 1000));
        result.reset();
        setInputTarget(nullptr);
        mirror.clear();
        share.reset();
    }

private:
    enum class Stage : uint8_t { makingInputs, compared };
    static constexpr size_t maxCpuThreads = 8;

    // Where ggml would abort, the harness does too, and the plain program then shows why.
    char* placeIn(const Tensor& tensor, size_t offset, size_t bytes) {
        if (offset + bytes > ggml().nbytes(&tensor)) std::abort();
        return mirror.memoryOf(tensor) + offset;
    }

    void compareWhole(const Comparison& it, const std::vector<Tensor*>& nodes) {
        std::vector<Tensor*> twins;
        twins.reserve(nodes.size());
        for (const Tensor* node : nodes) twins.push_back(mirror.onCpu(node));
        computeOnBoth(it, it.graph, ScratchGraph(twins.size()).of(twins));
        const auto& checked = it.checkedNodes;
        if (std::find_first_of(nodes.begin(), nodes.end(), checked.begin(), checked.end()) ==
            nodes.end())
            std::abort();
        for (size_t index = 0; index < nodes.size(); ++index) {
            if (std::count(checked.begin(), checked.end(), nodes[index]) > 0)
                check(it, index, *nodes[index]);
        }
    }

    void compareEachNode(const Comparison& it, const std::vector<Tensor*>& nodes) {
        const auto needsComputing = [](const Tensor* node) { return node->op != opNone; };
        for (auto node = nodes.begin(); node != nodes.end(); ++node) {
            if (needsComputing(*node))
                computeOnBoth(it, gpuNode.of({*node}), cpuNode.of({mirror.onCpu(*node)}));
            // The sentinels come last.
            if (std::none_of(node + 1, nodes.end(), needsComputing)) mirror.freeze(it.tested);
            if (!isViewOp(**node)) check(it, static_cast<size_t>(node - nodes.begin()), **node);
        }
    }

    static void computeOnBoth(const Comparison& it, Graph* onGpu, Graph* onCpu) {
        ggml().backend_graph_compute_async(it.tested, onGpu);
        ggml().backend_graph_compute(it.reference, onCpu);
        ggml().backend_synchronize(it.tested);
    }

    // The program's callback holds the case's measure and tolerance, and keeps the verdict.
    void check(const Comparison& it, size_t index, const Tensor& node) {
        if (ggml().nelements(&node) == 0) return;
        Tensor* reference = mirror.onCpu(&node);
        const char* got = mirror.download(it.tested, node);
        if (isExactMatch(*reference, got)) return;
        Tensor tested = *reference;
        tested.data = const_cast<char*>(got);
        const size_t printedBefore = printedOfCase().size();
        it.callback(static_cast<int>(index), &tested, reference, it.user);
        const bool hasComplained = printedOfCase().size() > printedBefore;
        if (hasComplained && !std::exchange(isExplained, true))
            addWrongElements(*result, *reference, got, toleranceIn(printedOfCase()));
    }

    Run& run;
    const size_t cores = std::thread::hardware_concurrency();
    Mirror mirror;
    InputTarget inputs{Random(0), &mirror};
    BufferCache buffers;
    ScratchGraph gpuNode{1};
    ScratchGraph cpuNode{1};

    std::optional<MemoryShare> share;
    std::optional<Report> result;
    std::chrono::steady_clock::time_point started;
    Stage stage = Stage::compared;
    bool isExplained = false;
};

} // namespace

void runCases(const Script& script) {
    std::deque<CaseSet> rounds;
    for (const ScriptLine& line : script.lines) {
        if (line.keyword == "cases") rounds.emplace_back(unpackRanges(line.words.at(0)));
    }
    Run run{script.number("seed"), script.number("workers")};
    keepFreedMemory();
    openDevice();
    Report("inputs").flag("areSeeded", replaceUniformInputs());
    onThreads(run.workersLeft, [&] {
        Runner runner(run);
        for (CaseSet& round : rounds) walkCases(round, runner);
        --run.workersLeft;
    });
}
