#pragma once

#include "layer/spirv/shader.h"

#include <memory>
#include <mutex>

// A compute pipeline, from before it is compiled until nothing refers to it.
class Pipeline {
public:
    explicit Pipeline(std::shared_ptr<const Shader> module);

    // Its SPIR-V lies beside the events for as long as there are more of the first than the second.
    void suspect();
    void acquit();

    // Only the first call records anything.
    void recordDispatch();

    const uint32_t number;
    const std::shared_ptr<const Shader> shader;

private:
    std::string spirvPath() const;

    std::mutex mutex;
    uint32_t suspicions = 0;
    bool wasDispatched = false;
};

// Each once, in the order that they were first dispatched.
using Pipelines = std::vector<std::shared_ptr<Pipeline>>;

void addOnce(Pipelines& pipelines, const std::shared_ptr<Pipeline>& pipeline);
std::vector<uint64_t> numbersOf(const Pipelines& pipelines);
