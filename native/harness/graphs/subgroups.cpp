#include "harness/graphs/subgroups.h"

#include <algorithm>
#include <set>

#include <dlfcn.h>
#include <spirv.h>

namespace {

uint32_t reportedSubgroupSize = 0;

template <typename Properties> Properties& propertiesAt(VkBaseOutStructure* link) {
    return *reinterpret_cast<Properties*>(link);
}

void getWidenedProperties(VkPhysicalDevice physical, VkPhysicalDeviceProperties2* properties) {
    static const auto own = reinterpret_cast<PFN_vkGetPhysicalDeviceProperties2>(
        dlsym(RTLD_NEXT, "vkGetPhysicalDeviceProperties2"));
    own(physical, properties);
    const uint32_t size = reportedSubgroupSize;
    for (auto* link = static_cast<VkBaseOutStructure*>(properties->pNext); link;
         link = link->pNext) {
        switch (link->sType) {
        case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES:
            propertiesAt<VkPhysicalDeviceSubgroupProperties>(link).subgroupSize = size;
            break;
        case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES:
            propertiesAt<VkPhysicalDeviceVulkan11Properties>(link).subgroupSize = size;
            break;
        case VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES_EXT: {
            auto& range = propertiesAt<VkPhysicalDeviceSubgroupSizeControlPropertiesEXT>(link);
            range.maxSubgroupSize = std::max(range.maxSubgroupSize, size);
            break;
        }
        default:
            break;
        }
    }
}

// New extensions keep bringing ways for a subgroup to work together, such as cooperative matrices.
// So a capability counts as one unless it is known not to be.
bool isBlindToSubgroups(uint32_t capability) {
    constexpr uint32_t laterOnes[] = {
        SpvCapabilityStorageBuffer16BitAccess,
        SpvCapabilityUniformAndStorageBuffer16BitAccess,
        SpvCapabilityStorageBuffer8BitAccess,
        SpvCapabilityUniformAndStorageBuffer8BitAccess,
        SpvCapabilityDenormPreserve,
        SpvCapabilityRoundingModeRTE,
        SpvCapabilityVulkanMemoryModel,
        SpvCapabilityPhysicalStorageBufferAddresses,
        SpvCapabilityDotProductInput4x8BitPackedKHR,
        SpvCapabilityDotProductKHR,
    };
    return capability < SpvCapabilityGroupNonUniform ||
           std::count(std::begin(laterOnes), std::end(laterOnes), capability) > 0;
}

bool usesSubgroups(const Shader& shader) {
    std::set<uint32_t> subgroupScopes;
    bool isUsed = false;
    shader.forEachInstruction([&](const Instruction& in) {
        if (in.opcode() == SpvOpCapability && !isBlindToSubgroups(in[1])) isUsed = true;
        if (in.opcode() == SpvOpConstant && in[3] == SpvScopeSubgroup) subgroupScopes.insert(in[2]);
        if (in.opcode() == SpvOpControlBarrier && subgroupScopes.count(in[1]) > 0) isUsed = true;
    });
    return isUsed;
}

} // namespace

void reportSubgroupSize(uint32_t size) {
    reportedSubgroupSize = size;
}

PFN_vkVoidFunction reportingSubgroupsOr(PFN_vkVoidFunction own, std::string_view name) {
    const bool isHooked =
        own && reportedSubgroupSize > 0 && name.rfind("vkGetPhysicalDeviceProperties2", 0) == 0;
    return isHooked ? reinterpret_cast<PFN_vkVoidFunction>(getWidenedProperties) : own;
}

bool isMisledAboutSubgroups(const DryPipeline* pipeline) {
    if (reportedSubgroupSize == 0) return false;
    const PipelineRecipe& recipe = pipeline->recipe;
    return recipe.info.stage.flags != 0 || recipe.requiredSubgroupSize() != 0 ||
           usesSubgroups(pipeline->code->shader);
}
