#pragma once

#include "json.h"

#include <vulkan/vulkan_core.h>

// Stands for the version of Vulkan that an extension became part of, when it has not yet.
constexpr uint32_t notInCore = UINT32_MAX;

// One physical device. Asking a driver for a structure that it doesn't know is undefined, so each
// query names the version or the extension that brought its structure.
struct Gpu {
    Gpu(VkPhysicalDevice device, uint32_t instanceVersion);

    bool supports(uint32_t coreVersion, const char* extension) const;

    // Gives zeros where the device has no such structure.
    template <typename Properties>
    Properties query(VkStructureType type, uint32_t coreVersion, const char* extension = "") const {
        Properties result{};
        result.sType = type;
        if (!supports(coreVersion, extension)) return result;
        VkPhysicalDeviceProperties2 chain{
            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &result, {}};
        vkGetPhysicalDeviceProperties2(handle, &chain);
        return result;
    }

    VkPhysicalDeviceDriverProperties driver() const;
    VkPhysicalDeviceSubgroupProperties subgroups() const;

    VkPhysicalDevice handle;
    VkPhysicalDeviceProperties properties{};
    uint32_t usableVersion = 0;
    std::vector<VkExtensionProperties> extensions;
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

// Such as 0000:01:00.0, or empty where the driver doesn't tell.
std::string pciAddress(const Gpu& gpu);

// For each GPU, a name that doesn't depend on its place in the loader's list.
std::vector<std::string> identify(const std::vector<Gpu>& gpus);

void writeFeatures(Json& json, const Gpu& gpu);
void writeLimits(Json& json, const Gpu& gpu);
