#pragma once

#include "gpu/gpu.h"
#include "layer/tracking/handles.h"

// The loader begins each dispatchable object with a pointer that it shares with its parent.
inline uint64_t familyOf(const void* dispatchable) {
    return idOf(*static_cast<const void* const*>(dispatchable));
}

// An instance, and the functions of the next layer or the driver.
struct Instance {
    Instance(VkInstance created, uint32_t version, PFN_vkGetInstanceProcAddr nextAddress);

    VkInstance handle;
    uint32_t apiVersion;
    PFN_vkGetInstanceProcAddr address;
    PFN_vkDestroyInstance destroy;
    PFN_vkGetPhysicalDeviceMemoryProperties memory;
    PFN_vkGetPhysicalDeviceMemoryProperties2 memory2;
    Queries queries{};
};

Handles<Instance>& instances();

// Of an instance or one of its physical devices.
Instance& instanceOf(const void* dispatchable);
