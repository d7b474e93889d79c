#include "layer/twin/objections.h"

#include <spirv.h>

namespace {

struct CapabilityFeature {
    uint32_t capability;
    const char* feature;
};

// The numbers are of capabilities that are newer than some systems' headers.
constexpr CapabilityFeature capabilityFeatures[] = {
    {SpvCapabilityFloat16, "shaderFloat16"},
    {SpvCapabilityFloat64, "shaderFloat64"},
    {SpvCapabilityInt8, "shaderInt8"},
    {SpvCapabilityInt16, "shaderInt16"},
    {SpvCapabilityInt64, "shaderInt64"},
    {SpvCapabilityStorageBuffer16BitAccess, "storageBuffer16BitAccess"},
    {SpvCapabilityUniformAndStorageBuffer16BitAccess, "uniformAndStorageBuffer16BitAccess"},
    {SpvCapabilityStorageBuffer8BitAccess, "storageBuffer8BitAccess"},
    {SpvCapabilityUniformAndStorageBuffer8BitAccess, "uniformAndStorageBuffer8BitAccess"},
    {SpvCapabilityPhysicalStorageBufferAddresses, "bufferDeviceAddress"},
    {SpvCapabilityVulkanMemoryModel, "vulkanMemoryModel"},
    {6019, "shaderIntegerDotProduct"},
    {6022, "cooperativeMatrix"},
    {5116, "shaderBFloat16Type"},
    {4212, "shaderFloat8"},
};

// SPIR-V numbers these capabilities in the order of Vulkan's bits for them.
constexpr const char* subgroupOperations[] = {
    "basic", "vote", "arithmetic", "ballot", "shuffle", "relative shuffle", "clustered", "quad"};

std::string objectToCapability(const Twin& twin, uint32_t capability) {
    for (const auto& [needing, feature] : capabilityFeatures) {
        if (needing == capability && twin.most(feature) == 0) {
            return std::string("it needs ") + feature + ", which " + twin.name + " lacks";
        }
    }
    const uint32_t bit = capability - SpvCapabilityGroupNonUniform;
    if (bit < std::size(subgroupOperations) &&
        (twin.most("subgroupSupportedOperations") >> bit & 1) == 0) {
        return std::string("it needs ") + subgroupOperations[bit] + " subgroup operations, which " +
               twin.name + " lacks";
    }
    return "";
}

struct Demand {
    uint64_t amount;
    const char* unit;
    const char* limit;
    size_t axis = 0;
};

std::string objectToDemands(const Twin& twin, std::initializer_list<Demand> demands) {
    for (const auto& [amount, unit, limit, axis] : demands) {
        const uint64_t most = twin.most(limit, axis);
        if (amount <= most) continue;
        return "it needs " + std::to_string(amount) + " " + unit + ", and " + limit + " is " +
               std::to_string(most) + " on " + twin.name;
    }
    return "";
}

} // namespace

std::string objectToExtensions(const Twin& twin, const VkDeviceCreateInfo& info) {
    for (uint32_t index = 0; index < info.enabledExtensionCount; ++index) {
        const char* extension = info.ppEnabledExtensionNames[index];
        if (!twin.hasExtension(extension)) return twin.name + " lacks " + extension;
    }
    return "";
}

std::string objectToFeatures(const Twin& twin, const VkDeviceCreateInfo& info) {
    VkPhysicalDeviceFeatures2 chain{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, const_cast<void*>(info.pNext), {}};
    if (info.pEnabledFeatures) chain.features = *info.pEnabledFeatures;
    for (const Field& field : fields()) {
        if (field.rule != Rule::flag || twin.most(field.name) != 0) continue;
        for (const auto* link = reinterpret_cast<const VkBaseInStructure*>(&chain); link;
             link = link->pNext) {
            const void* place = field.within(link);
            if (place && field.load(place)[0] != 0) return twin.name + " lacks " + field.name;
        }
    }
    return "";
}

std::string objectToShader(const Twin& twin, const Needs& needs) {
    for (const uint32_t capability : needs.capabilities) {
        std::string objection = objectToCapability(twin, capability);
        if (!objection.empty()) return objection;
    }
    const Values& size = needs.workgroupSize;
    return objectToDemands(
        twin, {
                  {needs.sharedBytes, "bytes of shared memory", "maxComputeSharedMemorySize"},
                  {needs.pushConstantBytes, "bytes of push constants", "maxPushConstantsSize"},
                  {size[0] * size[1] * size[2], "invocations in a workgroup",
                   "maxComputeWorkGroupInvocations"},
                  {size[0], "invocations along x", "maxComputeWorkGroupSize", 0},
                  {size[1], "invocations along y", "maxComputeWorkGroupSize", 1},
                  {size[2], "invocations along z", "maxComputeWorkGroupSize", 2},
              });
}

std::string objectToAllocation(const Twin& twin, const MemoryDemand& demand) {
    // A driver may let a heap overflow, so the device's own size is for it to enforce.
    if (demand.heapUse > demand.heapLimit) {
        return "it would bring a heap to " + std::to_string(demand.heapUse) +
               " bytes, and that holds " + std::to_string(demand.heapLimit) + " on " + twin.name;
    }
    return objectToDemands(twin,
                           {
                               {demand.bytes, "bytes at once", "maxMemoryAllocationSize"},
                               {demand.allocations, "live allocations", "maxMemoryAllocationCount"},
                           });
}

std::string objectToSubgroupSize(const Twin& twin, const Needs& needs, uint64_t required) {
    if (required == 0) return "";
    const Values& size = needs.workgroupSize;
    const uint64_t subgroups = (size[0] * size[1] * size[2] + required - 1) / required;
    return objectToDemands(
        twin, {
                  {required, "invocations in a subgroup", "maxSubgroupSize"},
                  {subgroups, "subgroups in a workgroup", "maxComputeWorkgroupSubgroups"},
              });
}

std::string objectToDispatch(const Twin& twin, uint32_t x, uint32_t y, uint32_t z) {
    return objectToDemands(twin, {
                                     {x, "workgroups along x", "maxComputeWorkGroupCount", 0},
                                     {y, "workgroups along y", "maxComputeWorkGroupCount", 1},
                                     {z, "workgroups along z", "maxComputeWorkGroupCount", 2},
                                 });
}

std::string objectToBinding(const Twin& twin, uint64_t offset, uint64_t bytes) {
    const uint64_t alignment = twin.most("minStorageBufferOffsetAlignment");
    if (alignment != UINT64_MAX && offset % alignment != 0) {
        return "it binds a buffer at offset " + std::to_string(offset) +
               ", and minStorageBufferOffsetAlignment is " + std::to_string(alignment) + " on " +
               twin.name;
    }
    return objectToDemands(twin, {{bytes, "bytes of one buffer", "maxStorageBufferRange"}});
}
