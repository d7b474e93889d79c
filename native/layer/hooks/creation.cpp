#include "layer/hooks/hooks.h"
#include "layer/recorder/recorder.h"
#include "layer/settings.h"
#include "layer/text.h"
#include "layer/tracking/waiting.h"
#include "layer/twin/imposing.h"
#include "layer/twin/objections.h"
#include "layer/twin/refusal.h"

#include <vulkan/vk_layer.h>

namespace {

// The loader lists the layers in the pNext chain, and each takes the next one off that list.
template <typename LayerInfo> auto takeLink(const void* chain, VkStructureType type) {
    const auto* info = findInChain<LayerInfo>(chain, type);
    while (info->function != VK_LAYER_LINK_INFO) info = findInChain<LayerInfo>(info->pNext, type);
    const auto* link = info->u.pLayerInfo;
    const_cast<LayerInfo*>(info)->u.pLayerInfo = link->pNext;
    return link;
}

VkResult admitDevice(const VkDeviceCreateInfo& info) {
    if (const auto& twin = settings().twin) {
        if (refuse("extension", objectToExtensions(*twin, info)))
            return VK_ERROR_EXTENSION_NOT_PRESENT;
        if (refuse("feature", objectToFeatures(*twin, info))) return VK_ERROR_FEATURE_NOT_PRESENT;
    }
    if (settings().faults.strike(FaultKind::createDevice)) return VK_ERROR_INITIALIZATION_FAILED;
    return VK_SUCCESS;
}

} // namespace

VKAPI_ATTR VkResult VKAPI_CALL hooks::CreateInstance(const VkInstanceCreateInfo* info,
                                                     const VkAllocationCallbacks* allocator,
                                                     VkInstance* created) {
    if (!settings().problem.empty()) {
        say(settings().problem);
        return VK_ERROR_INITIALIZATION_FAILED;
    }
    const auto* link = takeLink<VkLayerInstanceCreateInfo>(
        info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    const PFN_vkGetInstanceProcAddr address = link->pfnNextGetInstanceProcAddr;
    const auto create =
        reinterpret_cast<PFN_vkCreateInstance>(address(nullptr, "vkCreateInstance"));
    const VkResult result = create(info, allocator, created);
    if (result != VK_SUCCESS) return result;
    const uint32_t version = info->pApplicationInfo ? info->pApplicationInfo->apiVersion : 0;
    instances().put(familyOf(*created), std::make_shared<Instance>(*created, version, address));
    return result;
}

VKAPI_ATTR void VKAPI_CALL hooks::DestroyInstance(VkInstance handle,
                                                  const VkAllocationCallbacks* allocator) {
    if (handle) instances().take(familyOf(handle))->destroy(handle, allocator);
}

VKAPI_ATTR VkResult VKAPI_CALL hooks::CreateDevice(VkPhysicalDevice physical,
                                                   const VkDeviceCreateInfo* info,
                                                   const VkAllocationCallbacks* allocator,
                                                   VkDevice* created) {
    const Instance& instance = instanceOf(physical);
    const Gpu gpu(physical, instance.apiVersion, instance.queries);
    VkPhysicalDeviceMemoryProperties memory{};
    instance.memory(physical, &memory);
    Values limits(memory.memoryHeapCount, UINT64_MAX);
    if (const auto& twin = settings().twin) {
        recordTwin(*twin, gpu, memory);
        limits = heapLimits(*twin, memory);
    }

    const auto* link =
        takeLink<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    const auto create = reinterpret_cast<PFN_vkCreateDevice>(
        link->pfnNextGetInstanceProcAddr(instance.handle, "vkCreateDevice"));
    VkResult result = admitDevice(*info);
    if (result == VK_SUCCESS) result = create(physical, info, allocator, created);
    if (result == VK_SUCCESS) {
        const PFN_vkGetDeviceProcAddr address = link->pfnNextGetDeviceProcAddr;
        devices().put(familyOf(*created),
                      std::make_shared<Device>(*created, address, memory, limits));
    }

    Event event("device");
    event.text("name", gpu.properties.deviceName);
    event.integer("result", result);
    return result;
}

VKAPI_ATTR void VKAPI_CALL hooks::DestroyDevice(VkDevice handle,
                                                const VkAllocationCallbacks* allocator) {
    abandonWait();
    if (handle) devices().take(familyOf(handle))->next.DestroyDevice(handle, allocator);
}
