#pragma once

// A twin only takes away: where it has more than the device, the device's value stays. A dry one
// has its own limits and vendor, and can still gain no feature, since a real device is created.

#include "gpu/gpu.h"
#include "layer/twin/twin.h"

// On a chain of feature or property structures that the driver has filled in.
void imposeOnChain(const Twin& twin, void* chain);

// The twin's size for each of the device's heaps. One that it says nothing of has no limit.
Values heapLimits(const Twin& twin, const VkPhysicalDeviceMemoryProperties& memory);
void imposeOnHeaps(const Twin& twin, VkPhysicalDeviceMemoryProperties& memory);

// Records the twin, and each of its values that this GPU can't be given.
void recordTwin(const Twin& twin, const Gpu& gpu, const VkPhysicalDeviceMemoryProperties& memory);
