#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

enum class FaultKind {
    createDevice,
    outOfMemory,
    compileError,
    compileCrash,
    compileSlow,
    deviceLost,
    hang
};

// One entry of VKLAB_LAYER_FAULTS.
struct Fault {
    FaultKind kind{};
    // Empty for any.
    std::string shader;
    // Of the calls that it could strike, counted from 1.
    uint64_t firstCall = 1;
    uint64_t lastCall = UINT64_MAX;
    double probability = 1;
    std::optional<uint64_t> seed;
    std::optional<double> seconds;
};

const char* nameOf(FaultKind kind);

// Throws BadSetting.
std::vector<Fault> parseFaults(const std::string& list);
