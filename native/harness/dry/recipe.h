#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <vulkan/vulkan.h>

// A copy of one structure of a `pNext` chain. Those that ggml chains to a pipeline each have at
// most four words of settings.
struct ChainedStructure {
    VkBaseOutStructure header;
    uint32_t settings[4];
};
using StructureChain = std::vector<ChainedStructure>;

// Makes each point to the next, and gives the first.
const void* linked(StructureChain& chain);

// All that ggml asked of a pipeline, kept beyond the call so that the driver can be given it later.
struct PipelineRecipe {
    PipelineRecipe(VkDevice owner, const VkComputePipelineCreateInfo& given);

    // Zero if the driver may choose.
    uint32_t requiredSubgroupSize() const;

    VkDevice device;
    // Its pointers are stale. The members below hold what they pointed to.
    VkComputePipelineCreateInfo info;
    StructureChain pipelineChain;
    StructureChain stageChain;
    std::string entryPoint;
    std::vector<VkSpecializationMapEntry> entries;
    std::vector<char> data;
};
