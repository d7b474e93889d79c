#pragma once

#include "harness/ggml.h"

// ggml makes a pipeline only when a graph needs it, so Vulkan never learns of the others. But their
// names are in the backend's library. This reports each string there that could be one.
void reportNames(BackendDevice* device);
