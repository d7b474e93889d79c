#include "gpu/gpu.h"

#include <algorithm>
#include <cstring>

Gpu::Gpu(VkPhysicalDevice device, uint32_t instanceVersion, const Queries& calls)
    : handle(device), queries(calls) {
    queries.properties(handle, &properties);
    usableVersion = std::min(properties.apiVersion, instanceVersion);
    extensions = enumerate<VkExtensionProperties>(queries.extensions, handle, nullptr);
}

bool Gpu::offers(const std::string& extension) const {
    return std::any_of(extensions.begin(), extensions.end(),
                       [&](const auto& offered) { return extension == offered.extensionName; });
}

bool Gpu::supports(uint32_t coreVersion, const char* extension) const {
    // The functions that take a chain of structures came with 1.1.
    if (usableVersion < VK_API_VERSION_1_1) return false;
    return usableVersion >= coreVersion || offers(extension);
}

Values Gpu::read(const Field& field) const {
    // No structure in the table is larger.
    alignas(uint64_t) char filled[sizeof(VkPhysicalDeviceProperties2)] = {};
    std::memcpy(filled, &field.structure.type, sizeof field.structure.type);
    fill(field.structure, filled);
    return field.load(field.within(filled));
}

void Gpu::fill(const Structure& structure, void* result) const {
    if (structure.type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2) {
        static_cast<VkPhysicalDeviceProperties2*>(result)->properties = properties;
    } else if (structure.type == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2) {
        queries.features(handle, &static_cast<VkPhysicalDeviceFeatures2*>(result)->features);
    } else if (!supports(structure.coreVersion, structure.extension)) {
        return;
    } else if (structure.kind == Structure::Kind::features) {
        VkPhysicalDeviceFeatures2 chain{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, result, {}};
        queries.features2(handle, &chain);
    } else {
        VkPhysicalDeviceProperties2 chain{
            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, result, {}};
        queries.properties2(handle, &chain);
    }
}
