#include "exerciser.h"

#include <cstdlib>

static void* allocateOrRecurse(void* data, size_t size, size_t alignment,
                               VkSystemAllocationScope scope) {
    volatile char frame[1024] = {};
    if (isBottomless) allocateOrRecurse(data, size, alignment, scope);
    return frame[0] == 0 ? std::malloc(size) : nullptr;
}

static const VkAllocationCallbacks allocator{
    nullptr, allocateOrRecurse,
    [](void*, void* memory, size_t size, size_t, VkSystemAllocationScope) {
        return std::realloc(memory, size);
    },
    [](void*, void* memory) { std::free(memory); }};

VkResult TestDevice::open(const std::string& wanted) {
    VkApplicationInfo application{VK_STRUCTURE_TYPE_APPLICATION_INFO};
    application.apiVersion = VK_API_VERSION_1_3;
    VkInstanceCreateInfo instanceInfo{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    instanceInfo.pApplicationInfo = &application;
    if (const VkResult result = vkCreateInstance(&instanceInfo, nullptr, &instance)) return result;
    uint32_t count = 1;
    vkEnumeratePhysicalDevices(instance, &count, &physical);

    VkPhysicalDeviceVulkan13Features features13{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
    features13.synchronization2 = VK_TRUE;
    features13.maintenance4 = VK_TRUE;
    VkPhysicalDeviceVulkan12Features features12{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &features13};
    features12.timelineSemaphore = VK_TRUE;
    features12.shaderFloat16 = wanted == "shaderFloat16";

    const float priority = 1;
    const VkDeviceQueueCreateInfo queueInfo{
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
    const char* extension = wanted.c_str();
    VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features12, 0, 1, &queueInfo};
    info.enabledExtensionCount = wanted.rfind("VK_", 0) == 0 ? 1 : 0;
    info.ppEnabledExtensionNames = &extension;
    if (const VkResult result = vkCreateDevice(physical, &info, &allocator, &handle)) return result;
    vkGetDeviceQueue(handle, 0, 0, &queue);
    return VK_SUCCESS;
}

void TestDevice::close() {
    if (handle) vkDestroyDevice(handle, &allocator);
    if (instance) vkDestroyInstance(instance, nullptr);
    handle = VK_NULL_HANDLE;
    instance = VK_NULL_HANDLE;
}

std::string TestDevice::describe() const {
    VkPhysicalDeviceVulkan12Features features12{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
    VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &features12};
    vkGetPhysicalDeviceFeatures2(physical, &features);
    VkPhysicalDeviceVulkan11Properties properties11{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
    VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                           &properties11};
    vkGetPhysicalDeviceProperties2(physical, &properties);
    VkPhysicalDeviceMemoryProperties2 memory{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2};
    vkGetPhysicalDeviceMemoryProperties2(physical, &memory);
    return "float16=" + std::to_string(features12.shaderFloat16) +
           " int8=" + std::to_string(features12.shaderInt8) +
           " shared=" + std::to_string(properties.properties.limits.maxComputeSharedMemorySize) +
           " allocation=" + std::to_string(properties11.maxMemoryAllocationSize) +
           " heap=" + std::to_string(memory.memoryProperties.memoryHeaps[0].size);
}
