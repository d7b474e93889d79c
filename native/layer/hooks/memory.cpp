#include "layer/hooks/hooks.h"
#include "layer/recorder/recorder.h"
#include "layer/recorder/totals.h"
#include "layer/settings.h"
#include "layer/twin/objections.h"
#include "layer/twin/refusal.h"

namespace {

// Room is taken before the driver is asked, so that two threads can't both get the last of it.
MemoryDemand takeRoom(Device& device, const Allocation& allocation) {
    return {allocation.bytes, ++device.liveAllocations,
            device.heapUse[allocation.heap] += allocation.bytes,
            device.heapLimits[allocation.heap]};
}

void returnRoom(Device& device, const Allocation& allocation) {
    --device.liveAllocations;
    device.heapUse[allocation.heap] -= allocation.bytes;
}

bool admitAllocation(const MemoryDemand& demand) {
    const auto& twin = settings().twin;
    if (twin && refuse("allocation", objectToAllocation(*twin, demand))) return false;
    return !settings().faults.strike(FaultKind::outOfMemory);
}

void recordAllocation(const Allocation& allocation, VkResult result) {
    // After a failure a success is news too: the program has recovered.
    static std::atomic<bool> lastFailed{false};
    const bool failed = result != VK_SUCCESS;
    const bool followsFailure = lastFailed.exchange(failed);
    const bool isPeak = !failed && totals.addLiveBytes(allocation.bytes);
    if (++totals.allocations > recordedInFull && !failed && !followsFailure && !isPeak) return;
    Event event("allocate");
    event.number("bytes", allocation.bytes);
    event.number("heap", allocation.heap);
    event.integer("result", result);
    event.number("liveBytes", totals.liveBytes);
    event.number("peakBytes", totals.peakBytes);
}

} // namespace

VKAPI_ATTR VkResult VKAPI_CALL hooks::AllocateMemory(VkDevice handle,
                                                     const VkMemoryAllocateInfo* info,
                                                     const VkAllocationCallbacks* allocator,
                                                     VkDeviceMemory* created) {
    Device& device = deviceOf(handle);
    const Allocation allocation{device.memory.memoryTypes[info->memoryTypeIndex].heapIndex,
                                info->allocationSize};
    const VkResult result = admitAllocation(takeRoom(device, allocation))
                                ? device.next.AllocateMemory(handle, info, allocator, created)
                                : VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if (result == VK_SUCCESS) {
        device.allocations.put(idOf(*created), std::make_shared<Allocation>(allocation));
    } else {
        returnRoom(device, allocation);
    }
    recordAllocation(allocation, result);
    return device.noteLoss(result);
}

VKAPI_ATTR void VKAPI_CALL hooks::FreeMemory(VkDevice handle, VkDeviceMemory memory,
                                             const VkAllocationCallbacks* allocator) {
    Device& device = deviceOf(handle);
    if (const auto allocation = device.allocations.take(idOf(memory))) {
        returnRoom(device, *allocation);
        totals.liveBytes -= allocation->bytes;
    }
    device.next.FreeMemory(handle, memory, allocator);
}
