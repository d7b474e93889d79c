#include "harness/dry/recipe.h"

#include <cstring>

static StructureChain copyOf(const void* chain) {
    // These two are newer than some systems' headers.
    constexpr int robustness = 1000068000;
    constexpr int flags2 = 1000470005;
    StructureChain copies;
    for (const auto* link = static_cast<const VkBaseInStructure*>(chain); link;
         link = link->pNext) {
        const int type = link->sType;
        const size_t words = type == robustness ? 4 : type == flags2 ? 2 : 1;
        copies.push_back({{link->sType, nullptr}, {}});
        std::memcpy(copies.back().settings, link + 1, words * sizeof(uint32_t));
    }
    return copies;
}

const void* linked(StructureChain& chain) {
    for (size_t index = 1; index < chain.size(); ++index)
        chain[index - 1].header.pNext = &chain[index].header;
    return chain.empty() ? nullptr : chain.data();
}

PipelineRecipe::PipelineRecipe(VkDevice owner, const VkComputePipelineCreateInfo& given)
    : device(owner), info(given), pipelineChain(copyOf(given.pNext)),
      stageChain(copyOf(given.stage.pNext)), entryPoint(given.stage.pName) {
    const VkSpecializationInfo* constants = given.stage.pSpecializationInfo;
    if (!constants) return;
    entries.assign(constants->pMapEntries, constants->pMapEntries + constants->mapEntryCount);
    const auto* bytes = static_cast<const char*>(constants->pData);
    data.assign(bytes, bytes + constants->dataSize);
}

uint32_t PipelineRecipe::requiredSubgroupSize() const {
    for (const ChainedStructure& link : stageChain) {
        if (link.header.sType ==
            VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO)
            return link.settings[0];
    }
    return 0;
}
