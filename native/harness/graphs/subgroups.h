#pragma once

// A device may run a shader in smaller subgroups than it reports, as Intel's do. ggml makes some
// workgroups as large as the reported subgroup, and only such a device shows a barrier that is
// missing there. A script can make any device into one.

#include "harness/dry/trace.h"

#include <string_view>

// Call it before the device is opened. Zero leaves the device's own size.
void reportSubgroupSize(uint32_t size);

// What ggml is to get when it looks this function of Vulkan's up.
PFN_vkVoidFunction reportingSubgroupsOr(PFN_vkVoidFunction own, std::string_view name);

// Whether a size is reported that this pipeline may rightly rely on, and would not get.
bool isMisledAboutSubgroups(const DryPipeline* pipeline);
