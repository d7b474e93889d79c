#pragma once

#include <cstdint>
#include <optional>

// The result of an OpSpecConstantOp on 32-bit integers or booleans, which is all that GLSL sizes
// an array by. None for any other operation, and where SPIR-V leaves the result undefined.
std::optional<uint32_t> fold(uint32_t operation, uint32_t a, uint32_t b, uint32_t c);
