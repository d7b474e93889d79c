#include "layer/spirv/folding.h"

#include <spirv.h>

static std::optional<uint32_t> foldDivision(uint32_t operation, uint32_t a, uint32_t b) {
    if (b == 0) return {};
    const int64_t x = static_cast<int32_t>(a);
    const int64_t y = static_cast<int32_t>(b);
    // clang-format off
    switch (operation) {
    case SpvOpUDiv: return a / b;
    case SpvOpUMod: return a % b;
    case SpvOpSDiv: return static_cast<uint32_t>(x / y);
    case SpvOpSRem: return static_cast<uint32_t>(x % y);
    case SpvOpSMod: return static_cast<uint32_t>((x % y + y) % y);
    default: return {};
    }
    // clang-format on
}

static std::optional<uint32_t> foldShift(uint32_t operation, uint32_t a, uint32_t b) {
    if (b >= 32) return {};
    if (operation == SpvOpShiftLeftLogical) return a << b;
    if (operation == SpvOpShiftRightLogical) return a >> b;
    return static_cast<uint32_t>(static_cast<int32_t>(a) >> b);
}

std::optional<uint32_t> fold(uint32_t operation, uint32_t a, uint32_t b, uint32_t c) {
    const auto x = static_cast<int32_t>(a);
    const auto y = static_cast<int32_t>(b);
    // clang-format off
    switch (operation) {
    case SpvOpIAdd: return a + b;
    case SpvOpISub: return a - b;
    case SpvOpIMul: return a * b;
    case SpvOpSNegate: return 0 - a;
    case SpvOpNot: return ~a;
    case SpvOpBitwiseAnd: case SpvOpLogicalAnd: return a & b;
    case SpvOpBitwiseOr: case SpvOpLogicalOr: return a | b;
    case SpvOpBitwiseXor: return a ^ b;
    case SpvOpLogicalNot: return a == 0;
    case SpvOpIEqual: case SpvOpLogicalEqual: return a == b;
    case SpvOpINotEqual: case SpvOpLogicalNotEqual: return a != b;
    case SpvOpULessThan: return a < b;
    case SpvOpULessThanEqual: return a <= b;
    case SpvOpUGreaterThan: return a > b;
    case SpvOpUGreaterThanEqual: return a >= b;
    case SpvOpSLessThan: return x < y;
    case SpvOpSLessThanEqual: return x <= y;
    case SpvOpSGreaterThan: return x > y;
    case SpvOpSGreaterThanEqual: return x >= y;
    case SpvOpSelect: return a != 0 ? b : c;
    case SpvOpShiftLeftLogical: case SpvOpShiftRightLogical: case SpvOpShiftRightArithmetic:
        return foldShift(operation, a, b);
    default: return foldDivision(operation, a, b);
    }
    // clang-format on
}
