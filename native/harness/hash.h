#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>

// SplitMix64's finaliser: each bit of the result depends on every bit of the value.
constexpr uint64_t scramble(uint64_t value) {
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
}

constexpr uint64_t goldenRatio = 0x9e3779b97f4a7c15;

// Tells accidental differences apart. It is no defence against someone who wants a collision.
struct Hash {
    uint64_t value = 0;

    template <typename... Numbers> Hash& add(Numbers... numbers) {
        ((value = scramble(value + goldenRatio + static_cast<uint64_t>(numbers))), ...);
        return *this;
    }

    Hash& addBytes(const void* data, size_t bytes) {
        for (size_t start = 0; start < bytes; start += sizeof(uint64_t)) {
            uint64_t word = 0;
            std::memcpy(&word, static_cast<const char*>(data) + start,
                        std::min(sizeof word, bytes - start));
            add(word);
        }
        return add(bytes);
    }

    Hash& addText(std::string_view text) { return addBytes(text.data(), text.size()); }

    std::string digits() const {
        char text[17];
        std::snprintf(text, sizeof text, "%016llx", static_cast<unsigned long long>(value));
        return text;
    }
};
