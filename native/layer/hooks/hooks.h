#pragma once

// The layer's own versions of Vulkan's functions, named without their `vk`.

#include "layer/tracking/device.h"

#include <type_traits>

// clang-format off
#define VKLAB_INSTANCE_CALLS(CALL) CALL(CreateInstance) CALL(DestroyInstance) CALL(CreateDevice)

// These are hooked only under a twin.
#define VKLAB_TWIN_CALLS(CALL) \
    CALL(GetPhysicalDeviceProperties) CALL(GetPhysicalDeviceProperties2) \
    CALL(GetPhysicalDeviceFeatures) CALL(GetPhysicalDeviceFeatures2) \
    CALL(GetPhysicalDeviceMemoryProperties) CALL(GetPhysicalDeviceMemoryProperties2) \
    CALL(EnumerateDeviceExtensionProperties)
// clang-format on

namespace hooks {

#define DECLARE(name) std::remove_pointer_t<PFN_vk##name> name;
VKLAB_INSTANCE_CALLS(DECLARE)
VKLAB_TWIN_CALLS(DECLARE)
VKLAB_DEVICE_CALLS(DECLARE)
#undef DECLARE

} // namespace hooks

// The first structure of this type in a pNext chain, or null.
template <typename Wanted> const Wanted* findInChain(const void* chain, VkStructureType type) {
    const auto* link = static_cast<const VkBaseInStructure*>(chain);
    while (link && link->sType != type) link = link->pNext;
    return reinterpret_cast<const Wanted*>(link);
}
