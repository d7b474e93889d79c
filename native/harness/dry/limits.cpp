#include "harness/dry/limits.h"

#include "gpu/gpu.h"
#include "harness/dry/hooks.h"

static Twin& openedDevice() {
    static Twin limits;
    return limits;
}

const Twin& deviceLimits() {
    return openedDevice();
}

VkResult dry::CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                           const VkAllocationCallbacks* allocator, VkDevice* created) {
    // ggml asks for the loader's newest version.
    uint32_t version = 0;
    vkEnumerateInstanceVersion(&version);
    const Gpu gpu(physical, version,
                  {vkGetPhysicalDeviceProperties, vkGetPhysicalDeviceProperties2,
                   vkGetPhysicalDeviceFeatures, vkGetPhysicalDeviceFeatures2,
                   vkEnumerateDeviceExtensionProperties});
    Twin& limits = openedDevice();
    limits = {};
    limits.name = "this device";
    for (const Field& field : fields()) {
        const Values values = gpu.read(field);
        // A limit of zero is one that the device doesn't report.
        if (field.rule == Rule::flag || values[0] != 0) limits.values[field.name] = values;
    }
    return vkCreateDevice(physical, info, allocator, created);
}
