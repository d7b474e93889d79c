#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <vulkan/vulkan.h>

// A view of one instruction. Reading past its end gives zero, which is no id.
struct Instruction {
    const uint32_t* words;
    size_t length;

    uint32_t opcode() const { return words[0] & 0xffff; }
    uint32_t operator[](size_t index) const { return index < length ? words[index] : 0; }
};

// A SPIR-V module as the driver gets it.
struct Shader {
    Shader(const uint32_t* code, size_t bytes);

    // One more than its highest id.
    uint32_t idBound() const { return words.size() < headerWords ? 0 : words[3]; }

    // Stops at an instruction whose length is zero or runs past the end.
    template <typename Visit> void forEachInstruction(Visit visit) const {
        for (size_t start = headerWords; start < words.size();) {
            const size_t length = words[start] >> 16;
            if (length == 0 || length > words.size() - start) return;
            visit(Instruction{&words[start], length});
            start += length;
        }
    }

    static constexpr size_t headerWords = 5;
    std::vector<uint32_t> words;
    // As docs/internals/layer.md defines it.
    std::string key;
};

// A pipeline's specialisation constants, in step, with the values as unsigned bits.
struct Constants {
    std::vector<uint64_t> ids;
    std::vector<uint64_t> values;
};

Constants constantsOf(const VkSpecializationInfo* info);
