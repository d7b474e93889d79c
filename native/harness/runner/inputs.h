#pragma once

#include "harness/ggml.h"
#include "harness/random.h"

// Fills `data` with that many elements of a type, which stand for uniform values of that range.
// The result depends only on the arguments.
void fillUniform(char* data, int32_t type, int64_t elements, float min, float max, Random& random);

// Fills a tensor on its device with one piece, over and over. That is good enough for a timing.
void uploadUniform(Tensor& tensor, float min, float max, Random& random);
