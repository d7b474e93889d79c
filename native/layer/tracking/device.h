#pragma once

#include "layer/tracking/instance.h"
#include "layer/tracking/timeline.h"

#include <atomic>

// Each has a hook of the same name in layer/hooks.
// clang-format off
#define VKLAB_DEVICE_CALLS(CALL) \
    CALL(DestroyDevice) \
    CALL(CreateShaderModule) CALL(DestroyShaderModule) \
    CALL(CreateComputePipelines) CALL(DestroyPipeline) \
    CALL(BeginCommandBuffer) CALL(FreeCommandBuffers) CALL(CmdExecuteCommands) \
    CALL(CmdBindPipeline) CALL(CmdDispatch) CALL(CmdDispatchBase) CALL(CmdDispatchIndirect) \
    CALL(QueueSubmit) CALL(QueueSubmit2) \
    CALL(WaitForFences) CALL(GetFenceStatus) CALL(DestroyFence) \
    CALL(WaitSemaphores) CALL(DestroySemaphore) CALL(QueueWaitIdle) CALL(DeviceWaitIdle) \
    CALL(AllocateMemory) CALL(FreeMemory)
// clang-format on

// The functions of the next layer or the driver.
struct DeviceCalls {
#define DECLARE(name) PFN_vk##name name = nullptr;
    VKLAB_DEVICE_CALLS(DECLARE)
#undef DECLARE
};

// What a command buffer has recorded. Vulkan lets one thread at a time use it.
struct Commands {
    std::shared_ptr<Pipeline> bound;
    Pipelines dispatched;
};

struct Allocation {
    uint32_t heap;
    uint64_t bytes;
};

struct Device {
    Device(VkDevice handle, PFN_vkGetDeviceProcAddr nextAddress,
           const VkPhysicalDeviceMemoryProperties& reported, Values limits);

    void addDispatchesOf(VkCommandBuffer buffer, Pipelines& all) const;

    // Passes the result on, and records the first that says that the device is lost.
    VkResult noteLoss(VkResult result);

    PFN_vkGetDeviceProcAddr address;
    DeviceCalls next;

    Handles<Shader> shaders;
    Handles<Pipeline> pipelines;
    Handles<Commands> commands;
    Timeline timeline;

    VkPhysicalDeviceMemoryProperties memory;
    // The most that a twin lets each heap hold.
    Values heapLimits;
    Handles<Allocation> allocations;
    std::atomic<uint64_t> liveAllocations{0};
    std::atomic<uint64_t> heapUse[VK_MAX_MEMORY_HEAPS] = {};

    // An injected fault has made it seem lost.
    std::atomic<bool> playsDead{false};

private:
    std::mutex lossMutex;
    bool wasLost = false;
};

Handles<Device>& devices();

// Of a device, or one of its queues or command buffers.
Device& deviceOf(const void* dispatchable);
