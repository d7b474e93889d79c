#include "layer/tracking/device.h"

#include "layer/recorder/recorder.h"

Device::Device(VkDevice handle, PFN_vkGetDeviceProcAddr nextAddress,
               const VkPhysicalDeviceMemoryProperties& reported, Values limits)
    : address(nextAddress), memory(reported), heapLimits(std::move(limits)) {
    // Before a function became part of Vulkan, an extension offered it under a longer name.
    const auto find = [&](const std::string& name) {
        const PFN_vkVoidFunction core = address(handle, name.c_str());
        return core ? core : address(handle, (name + "KHR").c_str());
    };
#define LOAD(name) next.name = reinterpret_cast<PFN_vk##name>(find("vk" #name));
    VKLAB_DEVICE_CALLS(LOAD)
#undef LOAD
}

void Device::addDispatchesOf(VkCommandBuffer buffer, Pipelines& all) const {
    const auto recorded = commands.find(idOf(buffer));
    if (!recorded) return;
    for (const auto& pipeline : recorded->dispatched) addOnce(all, pipeline);
}

VkResult Device::noteLoss(VkResult result) {
    if (result != VK_ERROR_DEVICE_LOST) return result;
    // Other threads would end the process as soon as they return, so they wait for the record.
    const std::lock_guard lock(lossMutex);
    if (wasLost) return result;
    wasLost = true;
    const Pipelines suspects = timeline.unfinishedAt(timeline.ends());
    for (const auto& pipeline : suspects) pipeline->suspect();
    Event("lost").numbers("pipelines", numbersOf(suspects));
    return result;
}

Handles<Device>& devices() {
    // Never freed, since ggml destroys its devices while statics are being destroyed.
    static auto* const all = new Handles<Device>;
    return *all;
}

Device& deviceOf(const void* dispatchable) {
    return *devices().find(familyOf(dispatchable));
}
