#include "gpu.h"

static void writeTriple(Json& json, const char* key, const uint32_t (&values)[3]) {
    json.beginArray(key);
    for (const uint32_t value : values) json.number(nullptr, value);
    json.end();
}

static void writeCoreLimits(Json& json, const VkPhysicalDeviceLimits& limits) {
#define LIMIT(name) json.number(#name, limits.name)
    LIMIT(maxComputeSharedMemorySize);
    LIMIT(maxComputeWorkGroupInvocations);
    LIMIT(maxStorageBufferRange);
    LIMIT(maxUniformBufferRange);
    LIMIT(maxPushConstantsSize);
    LIMIT(maxMemoryAllocationCount);
    LIMIT(maxBoundDescriptorSets);
    LIMIT(maxPerStageDescriptorStorageBuffers);
    LIMIT(maxDescriptorSetStorageBuffers);
    LIMIT(minStorageBufferOffsetAlignment);
    LIMIT(minMemoryMapAlignment);
    LIMIT(nonCoherentAtomSize);
#undef LIMIT
    writeTriple(json, "maxComputeWorkGroupCount", limits.maxComputeWorkGroupCount);
    writeTriple(json, "maxComputeWorkGroupSize", limits.maxComputeWorkGroupSize);
}

// A limit that the device doesn't report is left out, since zero would read as a real limit.
static void writeIfReported(Json& json, const char* key, uint64_t value) {
    if (value != 0) json.number(key, value);
}

void writeLimits(Json& json, const Gpu& gpu) {
    json.beginObject("limits");
    writeCoreLimits(json, gpu.properties.limits);

    const auto allocations = gpu.query<VkPhysicalDeviceMaintenance3Properties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES, VK_API_VERSION_1_1);
    writeIfReported(json, "maxMemoryAllocationSize", allocations.maxMemoryAllocationSize);

    const auto buffers = gpu.query<VkPhysicalDeviceMaintenance4Properties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_4_PROPERTIES, VK_API_VERSION_1_3,
        "VK_KHR_maintenance4");
    writeIfReported(json, "maxBufferSize", buffers.maxBufferSize);

    const auto sizes = gpu.query<VkPhysicalDeviceSubgroupSizeControlProperties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES, VK_API_VERSION_1_3,
        "VK_EXT_subgroup_size_control");
    writeIfReported(json, "minSubgroupSize", sizes.minSubgroupSize);
    writeIfReported(json, "maxSubgroupSize", sizes.maxSubgroupSize);
    writeIfReported(json, "maxComputeWorkgroupSubgroups", sizes.maxComputeWorkgroupSubgroups);
    writeIfReported(json, "subgroupSupportedOperations", gpu.subgroups().supportedOperations);

    json.end();
}
