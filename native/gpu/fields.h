#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

// Stands for the version of Vulkan that an extension became part of, when it has not yet.
constexpr uint32_t notInCore = UINT32_MAX;

// One number, or one for each dimension.
using Values = std::vector<uint64_t>;

// What it means for one GPU to have less of a field than another.
enum class Rule {
    flag,      // It is false.
    most,      // It is lower.
    alignment, // It is higher.
    mask,      // It has fewer bits.
    fixed,     // Neither has less: the hardware works this way, whatever is reported.
};

// A structure that a driver fills in, and the version or extension that brought it.
struct Structure {
    enum class Kind { features, properties };

    Kind kind;
    uint32_t type;
    uint32_t coreVersion;
    const char* extension;
};

// Where a field is repeated in a structure such as VkPhysicalDeviceVulkan12Features.
struct Alias {
    uint32_t type = UINT32_MAX;
    size_t offset = 0;
};

// A limit or feature that matters to compute. The probe reports each, and a twin can impose each.
struct Field {
    std::string name;
    Rule rule;
    Structure structure;
    size_t offset;
    size_t size;
    Alias alias;

    size_t count() const { return size == sizeof(uint64_t) ? 1 : size / sizeof(uint32_t); }

    // Its place in this structure, or null if that is of another type.
    const void* within(const void* filled) const;
    Values load(const void* place) const;
    void store(void* place, const Values& values) const;
};

const std::vector<Field>& fields();
const Field* findField(const std::string& name);
