#include "harness/dry/trace.h"

#include "harness/report.h"

#include <mutex>
#include <utility>

static thread_local Trace* threadsTrace = nullptr;

Trace::Trace() : outer(std::exchange(threadsTrace, this)) {}

Trace::~Trace() {
    threadsTrace = outer;
}

Trace& Trace::current() {
    if (threadsTrace) return *threadsTrace;
    static thread_local Trace unread;
    return unread;
}

uint64_t Trace::ordinalOf(uint64_t handle) {
    return handle ? ordinals.emplace(handle, ordinals.size() + 1).first->second : 0;
}

uint64_t Trace::describe(const DryBuffer& buffer) {
    return Hash()
        .add(ordinalOf(buffer.address), buffer.bytes, buffer.usage, buffer.memoryType)
        .value;
}

static std::mutex reportMutex;
static std::map<const DryPipeline*, uint64_t> reported;

std::vector<const DryPipeline*> reportedPipelines() {
    const std::lock_guard lock(reportMutex);
    std::vector<const DryPipeline*> pipelines(reported.size());
    for (const auto& [pipeline, number] : reported) pipelines[number] = pipeline;
    return pipelines;
}

std::vector<uint64_t> reportPipelines(const std::vector<const DryPipeline*>& pipelines) {
    const std::lock_guard lock(reportMutex);
    std::vector<uint64_t> numbers;
    for (const DryPipeline* pipeline : pipelines) {
        const auto [entry, isNew] = reported.emplace(pipeline, reported.size());
        numbers.push_back(entry->second);
        if (!isNew) continue;
        Report report("pipeline");
        report.text("key", pipeline->key.digits());
        report.text("name", pipeline->name);
        report.text("shader", pipeline->code->shader.key);
        report.number("words", pipeline->code->shader.words.size());
        report.numbers("constants", pipeline->constants.values);
        if (!pipeline->objection.empty()) report.text("objection", pipeline->objection);
    }
    return numbers;
}
