#include "layer/recorder/pipeline.h"

#include "layer/recorder/recorder.h"
#include "layer/recorder/totals.h"

#include <algorithm>
#include <cstdio>

Pipeline::Pipeline(std::shared_ptr<const Shader> module)
    : number(++totals.pipelines), shader(std::move(module)) {}

void Pipeline::suspect() {
    const std::lock_guard lock(mutex);
    if (suspicions++ > 0) return;
    std::FILE* file = std::fopen(spirvPath().c_str(), "wb");
    if (!file) return;
    std::fwrite(shader->words.data(), sizeof(uint32_t), shader->words.size(), file);
    std::fclose(file);
}

void Pipeline::acquit() {
    const std::lock_guard lock(mutex);
    if (--suspicions == 0) std::remove(spirvPath().c_str());
}

void Pipeline::recordDispatch() {
    // Held while writing, so that no other thread submits it before it is on record.
    const std::lock_guard lock(mutex);
    if (wasDispatched) return;
    wasDispatched = true;
    Event("dispatch").number("pipeline", number);
}

std::string Pipeline::spirvPath() const {
    return recordingPath("pipeline-" + std::to_string(number) + ".spv");
}

void addOnce(Pipelines& pipelines, const std::shared_ptr<Pipeline>& pipeline) {
    if (std::find(pipelines.begin(), pipelines.end(), pipeline) == pipelines.end()) {
        pipelines.push_back(pipeline);
    }
}

std::vector<uint64_t> numbersOf(const Pipelines& pipelines) {
    std::vector<uint64_t> numbers;
    for (const auto& pipeline : pipelines) numbers.push_back(pipeline->number);
    return numbers;
}
