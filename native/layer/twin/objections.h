#pragma once

// Why the twin's GPU could not do what this one can. Each gives an empty text if it could.

#include "layer/spirv/needs.h"
#include "layer/twin/twin.h"

#include <vulkan/vulkan_core.h>

// What would be live if an allocation were made.
struct MemoryDemand {
    uint64_t bytes;
    uint64_t allocations;
    uint64_t heapUse;
    uint64_t heapLimit;
};

std::string objectToExtensions(const Twin& twin, const VkDeviceCreateInfo& info);
std::string objectToFeatures(const Twin& twin, const VkDeviceCreateInfo& info);
std::string objectToShader(const Twin& twin, const Needs& needs);
std::string objectToAllocation(const Twin& twin, const MemoryDemand& demand);
// `required` is the size that a pipeline asks for, or zero.
std::string objectToSubgroupSize(const Twin& twin, const Needs& needs, uint64_t required);
std::string objectToDispatch(const Twin& twin, uint32_t x, uint32_t y, uint32_t z);
std::string objectToBinding(const Twin& twin, uint64_t offset, uint64_t bytes);
