#pragma once

// Most drivers drop a write past the end of a descriptor's range and read zeros there, which hides
// a missing bounds check. Vulkan does not promise that. So a graph can ask for ranges that reach
// the end of the buffer, where such a write lands in a guard and such a read meets poison.

#include <string_view>

#include <vulkan/vulkan.h>

// For this thread, until the next call.
void setUnclamped(bool isWanted);

// What ggml is to get when it looks this function of Vulkan's up.
PFN_vkVoidFunction unclampedOr(PFN_vkVoidFunction own, std::string_view name);
