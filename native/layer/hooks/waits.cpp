#include "layer/hooks/hooks.h"
#include "layer/tracking/waiting.h"

VKAPI_ATTR VkResult VKAPI_CALL hooks::WaitForFences(VkDevice handle, uint32_t count,
                                                    const VkFence* fences, VkBool32 waitAll,
                                                    uint64_t timeout) {
    Device& device = deviceOf(handle);
    Awaited awaited{Awaited::Kind::fence, {}, waitAll != VK_FALSE};
    for (uint32_t index = 0; index < count; ++index)
        awaited.signals.push_back({idOf(fences[index]), 0});
    return awaitDevice(device, awaited, timeout, [&](uint64_t part) {
        return device.next.WaitForFences(handle, count, fences, waitAll, part);
    });
}

VKAPI_ATTR VkResult VKAPI_CALL hooks::GetFenceStatus(VkDevice handle, VkFence fence) {
    Device& device = deviceOf(handle);
    const Awaited awaited{Awaited::Kind::fence, {{idOf(fence), 0}}};
    const VkResult result = awaitDevice(device, awaited, 0, [&](uint64_t /*timeout*/) {
        const VkResult status = device.next.GetFenceStatus(handle, fence);
        return status == VK_NOT_READY ? VK_TIMEOUT : status;
    });
    return result == VK_TIMEOUT ? VK_NOT_READY : result;
}

VKAPI_ATTR VkResult VKAPI_CALL hooks::WaitSemaphores(VkDevice handle,
                                                     const VkSemaphoreWaitInfo* info,
                                                     uint64_t timeout) {
    Device& device = deviceOf(handle);
    Awaited awaited{Awaited::Kind::semaphore, {}, (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) == 0};
    for (uint32_t index = 0; index < info->semaphoreCount; ++index) {
        awaited.signals.push_back({idOf(info->pSemaphores[index]), info->pValues[index]});
    }
    return awaitDevice(device, awaited, timeout, [&](uint64_t part) {
        return device.next.WaitSemaphores(handle, info, part);
    });
}

VKAPI_ATTR VkResult VKAPI_CALL hooks::QueueWaitIdle(VkQueue queue) {
    Device& device = deviceOf(queue);
    return awaitDevice(device, {Awaited::Kind::idle, {}, true, idOf(queue)}, UINT64_MAX,
                       [&](uint64_t /*timeout*/) { return device.next.QueueWaitIdle(queue); });
}

VKAPI_ATTR VkResult VKAPI_CALL hooks::DeviceWaitIdle(VkDevice handle) {
    Device& device = deviceOf(handle);
    return awaitDevice(device, {Awaited::Kind::idle, {}}, UINT64_MAX,
                       [&](uint64_t /*timeout*/) { return device.next.DeviceWaitIdle(handle); });
}

VKAPI_ATTR void VKAPI_CALL hooks::DestroyFence(VkDevice handle, VkFence fence,
                                               const VkAllocationCallbacks* allocator) {
    Device& device = deviceOf(handle);
    device.timeline.forget(idOf(fence));
    device.next.DestroyFence(handle, fence, allocator);
}

VKAPI_ATTR void VKAPI_CALL hooks::DestroySemaphore(VkDevice handle, VkSemaphore semaphore,
                                                   const VkAllocationCallbacks* allocator) {
    Device& device = deviceOf(handle);
    device.timeline.forget(idOf(semaphore));
    device.next.DestroySemaphore(handle, semaphore, allocator);
}
