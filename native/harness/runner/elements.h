#pragma once

#include "harness/ggml.h"
#include "json/json.h"

#include <vector>

// A tensor's elements as floats, in order and without its gaps. `data` stands in for its own.
std::vector<float> floatsOf(const Tensor& tensor, const char* data);

// Whether a GPU's result has the bits of the reference, none of which is a NaN. That passes under
// any tolerance, and takes a small part of the time that measuring an error does.
bool isExactMatch(const Tensor& reference, const char* result);

// Adds which elements are wrong, as `wrong`: those that would break this NMSE if all were like
// them.
void addWrongElements(Json& json, const Tensor& reference, const char* result, double tolerance);
