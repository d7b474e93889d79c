// What a program is told of a physical device under a twin.

#include "layer/hooks/hooks.h"
#include "layer/settings.h"
#include "layer/twin/imposing.h"

#include <algorithm>

VKAPI_ATTR void VKAPI_CALL hooks::GetPhysicalDeviceProperties(
    VkPhysicalDevice physical, VkPhysicalDeviceProperties* properties) {
    VkPhysicalDeviceProperties2 chain{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, nullptr, {}};
    instanceOf(physical).queries.properties(physical, &chain.properties);
    imposeOnChain(*settings().twin, &chain);
    *properties = chain.properties;
}

VKAPI_ATTR void VKAPI_CALL hooks::GetPhysicalDeviceProperties2(VkPhysicalDevice physical,
                                                               VkPhysicalDeviceProperties2* chain) {
    instanceOf(physical).queries.properties2(physical, chain);
    imposeOnChain(*settings().twin, chain);
}

VKAPI_ATTR void VKAPI_CALL hooks::GetPhysicalDeviceFeatures(VkPhysicalDevice physical,
                                                            VkPhysicalDeviceFeatures* features) {
    VkPhysicalDeviceFeatures2 chain{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, nullptr, {}};
    instanceOf(physical).queries.features(physical, &chain.features);
    imposeOnChain(*settings().twin, &chain);
    *features = chain.features;
}

VKAPI_ATTR void VKAPI_CALL hooks::GetPhysicalDeviceFeatures2(VkPhysicalDevice physical,
                                                             VkPhysicalDeviceFeatures2* chain) {
    instanceOf(physical).queries.features2(physical, chain);
    imposeOnChain(*settings().twin, chain);
}

VKAPI_ATTR void VKAPI_CALL hooks::GetPhysicalDeviceMemoryProperties(
    VkPhysicalDevice physical, VkPhysicalDeviceMemoryProperties* memory) {
    instanceOf(physical).memory(physical, memory);
    imposeOnHeaps(*settings().twin, *memory);
}

VKAPI_ATTR void VKAPI_CALL hooks::GetPhysicalDeviceMemoryProperties2(
    VkPhysicalDevice physical, VkPhysicalDeviceMemoryProperties2* chain) {
    instanceOf(physical).memory2(physical, chain);
    VkPhysicalDeviceMemoryProperties& memory = chain->memoryProperties;
    imposeOnHeaps(*settings().twin, memory);

    using Budget = VkPhysicalDeviceMemoryBudgetPropertiesEXT;
    auto* budget = const_cast<Budget*>(
        findInChain<Budget>(chain, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT));
    for (uint32_t heap = 0; budget && heap < memory.memoryHeapCount; ++heap) {
        const VkDeviceSize size = memory.memoryHeaps[heap].size;
        budget->heapBudget[heap] = std::min(budget->heapBudget[heap], size);
        // Programs subtract this from the budget, and some drivers count the whole system's use.
        budget->heapUsage[heap] = std::min(budget->heapUsage[heap], size);
    }
}

VKAPI_ATTR VkResult VKAPI_CALL
hooks::EnumerateDeviceExtensionProperties(VkPhysicalDevice physical, const char* layer,
                                          uint32_t* count, VkExtensionProperties* extensions) {
    const auto next = instanceOf(physical).queries.extensions;
    if (layer && *layer) return next(physical, layer, count, extensions);

    std::vector<VkExtensionProperties> kept;
    for (const auto& offered : enumerate<VkExtensionProperties>(next, physical, nullptr)) {
        if (settings().twin->hasExtension(offered.extensionName)) kept.push_back(offered);
    }
    const auto all = static_cast<uint32_t>(kept.size());
    *count = extensions ? std::min(*count, all) : all;
    if (extensions) std::copy_n(kept.begin(), *count, extensions);
    return *count < all ? VK_INCOMPLETE : VK_SUCCESS;
}
