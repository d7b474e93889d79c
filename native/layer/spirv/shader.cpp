#include "layer/spirv/shader.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include <spirv.h>

namespace {

struct KeyHash {
    uint32_t a = 0x811c9dc5;
    uint32_t b = 0x9e3779b9;

    void mix(const uint32_t* words, size_t count) {
        for (size_t index = 0; index < count; ++index) {
            a = (a ^ words[index]) * 0x01000193;
            a ^= a >> 15;
            b = (b ^ words[index]) * 0x85ebca6b;
            b ^= b >> 13;
        }
    }
};

// ggml adds these to a module as it loads it, so they differ from the file that was built.
bool isPatched(uint32_t opcode) {
    return opcode == SpvOpExtension || opcode == SpvOpExecutionMode || opcode == SpvOpCapability;
}

} // namespace

Shader::Shader(const uint32_t* code, size_t bytes) : words(code, code + bytes / sizeof(uint32_t)) {
    KeyHash hash;
    hash.mix(words.data(), std::min(headerWords, words.size()));
    forEachInstruction([&](const Instruction& instruction) {
        if (!isPatched(instruction.opcode())) hash.mix(instruction.words, instruction.length);
    });
    char digits[17];
    std::snprintf(digits, sizeof digits, "%08x%08x", hash.a, hash.b);
    key = digits;
}

Constants constantsOf(const VkSpecializationInfo* info) {
    Constants constants;
    for (uint32_t index = 0; info && index < info->mapEntryCount; ++index) {
        const VkSpecializationMapEntry& entry = info->pMapEntries[index];
        uint64_t bits = 0;
        std::memcpy(&bits, static_cast<const char*>(info->pData) + entry.offset,
                    std::min(entry.size, sizeof bits));
        constants.ids.push_back(entry.constantID);
        constants.values.push_back(bits);
    }
    return constants;
}
