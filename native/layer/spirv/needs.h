#pragma once

#include "layer/spirv/shader.h"

// What a compute shader asks of a device. What can't be worked out counts as nothing, and padding
// is left out, so these are lower bounds: a shader is never refused for more than it needs.
struct Needs {
    uint64_t sharedBytes = 0;
    uint64_t pushConstantBytes = 0;
    std::vector<uint64_t> workgroupSize{0, 0, 0};
    std::vector<uint32_t> capabilities;
};

Needs needsOf(const Shader& shader, const Constants& constants);
