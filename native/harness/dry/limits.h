#pragma once

// A driver may take what goes over its own limits, and fail only on the GPU. So a dry pass checks.

#include "layer/twin/objections.h"

// The limits and features that the program was told of, for the device that it opened last.
const Twin& deviceLimits();
