#pragma once

#include "gpu/fields.h"

#include <vulkan/vulkan_core.h>

// The probe asks the loader, and the layer asks whatever lies beneath it.
struct Queries {
    PFN_vkGetPhysicalDeviceProperties properties;
    PFN_vkGetPhysicalDeviceProperties2 properties2;
    PFN_vkGetPhysicalDeviceFeatures features;
    PFN_vkGetPhysicalDeviceFeatures2 features2;
    PFN_vkEnumerateDeviceExtensionProperties extensions;
};

// One physical device. Asking a driver for a structure that it doesn't know is undefined, so each
// query names the version or the extension that brought its structure.
struct Gpu {
    Gpu(VkPhysicalDevice device, uint32_t instanceVersion, const Queries& calls);

    bool offers(const std::string& extension) const;
    bool supports(uint32_t coreVersion, const char* extension) const;

    // Both give zeros where the device has no such structure.
    Values read(const Field& field) const;
    template <typename Properties>
    Properties query(VkStructureType type, uint32_t coreVersion, const char* extension = "") const {
        Properties result{};
        result.sType = type;
        fill({Structure::Kind::properties, static_cast<uint32_t>(type), coreVersion, extension},
             &result);
        return result;
    }

    VkPhysicalDevice handle;
    VkPhysicalDeviceProperties properties{};
    std::vector<VkExtensionProperties> extensions;

private:
    void fill(const Structure& structure, void* result) const;

    Queries queries;
    uint32_t usableVersion = 0;
};

// Calls one of Vulkan's count-then-fill functions. A failure gives an empty list.
template <typename Item, typename Function, typename... Arguments>
std::vector<Item> enumerate(Function function, Arguments... arguments) {
    uint32_t count = 0;
    if (function(arguments..., &count, nullptr) != VK_SUCCESS) return {};
    std::vector<Item> items(count);
    if (function(arguments..., &count, items.data()) < VK_SUCCESS) return {};
    items.resize(count);
    return items;
}
