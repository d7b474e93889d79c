#include "layer/tracking/instance.h"

Instance::Instance(VkInstance created, uint32_t version, PFN_vkGetInstanceProcAddr nextAddress)
    : handle(created), apiVersion(version), address(nextAddress) {
    const std::string suffix = apiVersion < VK_API_VERSION_1_1 ? "KHR" : "";
#define NEXT(name) reinterpret_cast<PFN_##name>(address(handle, #name))
#define NEXT_SINCE_1_1(name) reinterpret_cast<PFN_##name>(address(handle, (#name + suffix).c_str()))
    destroy = NEXT(vkDestroyInstance);
    memory = NEXT(vkGetPhysicalDeviceMemoryProperties);
    memory2 = NEXT_SINCE_1_1(vkGetPhysicalDeviceMemoryProperties2);
    queries.properties = NEXT(vkGetPhysicalDeviceProperties);
    queries.properties2 = NEXT_SINCE_1_1(vkGetPhysicalDeviceProperties2);
    queries.features = NEXT(vkGetPhysicalDeviceFeatures);
    queries.features2 = NEXT_SINCE_1_1(vkGetPhysicalDeviceFeatures2);
    queries.extensions = NEXT(vkEnumerateDeviceExtensionProperties);
#undef NEXT
#undef NEXT_SINCE_1_1
}

Handles<Instance>& instances() {
    // Never freed, since ggml destroys its devices while statics are being destroyed.
    static auto* const all = new Handles<Instance>;
    return *all;
}

Instance& instanceOf(const void* dispatchable) {
    return *instances().find(familyOf(dispatchable));
}
