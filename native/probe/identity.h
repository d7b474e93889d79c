#pragma once

#include "gpu/gpu.h"

VkPhysicalDeviceDriverProperties driverOf(const Gpu& gpu);

// Such as 0000:01:00.0, or empty where the driver doesn't tell.
std::string pciAddress(const Gpu& gpu);

// For each GPU, a name that doesn't depend on its place in the loader's list.
std::vector<std::string> identify(const std::vector<Gpu>& gpus);
