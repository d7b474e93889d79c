#pragma once

// A twin only takes away: where it has more than the device, the device's value stays.

#include "gpu/gpu.h"
#include "layer/twin/twin.h"

// On a chain of feature or property structures that the driver has filled in.
void imposeOnChain(const Twin& twin, void* chain);

void imposeOnHeaps(const Twin& twin, VkPhysicalDeviceMemoryProperties& memory);

// Records the twin, and each of its values that this GPU can't be given.
void recordTwin(const Twin& twin, const Gpu& gpu, const VkPhysicalDeviceMemoryProperties& memory);
