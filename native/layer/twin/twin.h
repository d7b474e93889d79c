#pragma once

#include "gpu/fields.h"

#include <map>

// Another GPU, as far as it is known. What it leaves out stays as the device has it.
struct Twin {
    struct Heap {
        bool isDeviceLocal;
        uint64_t bytes;
    };

    // The most that it allows of a limit or a feature, which is all where it doesn't say.
    uint64_t most(const std::string& field, size_t axis = 0) const;
    bool hasExtension(const std::string& extension) const;

    std::string name;
    // Limits and features. Those that are fields have as many values as the field.
    std::map<std::string, Values> values;
    std::map<std::string, bool> extensions;
    bool hasOtherExtensions = true;
    std::vector<Heap> heaps;
    // Zero where it is not known.
    uint32_t vendor = 0;
    // The program will execute and compile nothing, so it can be told of more than the device has.
    bool isDry = false;
};

// Reads the file that docs/internals/layer.md describes. Throws BadSetting.
Twin readTwin(const std::string& path);

void makeDry(Twin& twin);
