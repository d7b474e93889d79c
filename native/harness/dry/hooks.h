#pragma once

// Vulkan's functions as a dry pass has them, named without their `vk`.

#include "harness/dry/trace.h"

#include <string_view>
#include <type_traits>

// clang-format off
#define VKLAB_DRY_OBJECT_CALLS(CALL) \
    CALL(CreateDevice) CALL(CreateBuffer) CALL(DestroyBuffer) CALL(GetBufferMemoryRequirements) \
    CALL(BindBufferMemory) CALL(GetBufferDeviceAddress) CALL(AllocateMemory) CALL(MapMemory) \
    CALL(CreateShaderModule) CALL(CreateComputePipelines) CALL(SetDebugUtilsObjectNameEXT) \
    CALL(GetPipelineExecutableStatisticsKHR) \
    CALL(CreateDescriptorPool) CALL(AllocateDescriptorSets) CALL(DestroyDescriptorPool) \
    CALL(UpdateDescriptorSets) CALL(CreateCommandPool) CALL(AllocateCommandBuffers) \
    CALL(CreateFence) CALL(CreateSemaphore) CALL(CreateEvent) CALL(GetSemaphoreCounterValue)

#define VKLAB_DRY_WORK_CALLS(CALL) \
    CALL(CmdBindPipeline) CALL(CmdBindDescriptorSets) CALL(CmdPushConstants) CALL(CmdDispatch) \
    CALL(CmdPipelineBarrier) CALL(CmdCopyBuffer) CALL(CmdFillBuffer) \
    CALL(QueueSubmit) CALL(WaitForFences) CALL(GetFenceStatus) CALL(WaitSemaphores)
// clang-format on

namespace dry {

#define DECLARE(name) std::remove_pointer_t<PFN_vk##name> name;
VKLAB_DRY_OBJECT_CALLS(DECLARE)
VKLAB_DRY_WORK_CALLS(DECLARE)
#undef DECLARE

} // namespace dry

// The harness is built only for 64 bits, where every handle is a pointer.
template <typename Object> Object& objectOf(void* handle) {
    return *static_cast<Object*>(handle);
}

template <typename Handle> Handle handleOf(void* object) {
    return static_cast<Handle>(object);
}

struct DryBinding {
    DryBuffer buffer;
    VkDeviceSize offset;
    VkDeviceSize range;
};
// A descriptor set, by the number of each binding.
using DrySet = std::map<uint32_t, DryBinding>;

// A buffer's address is this mark, then a serial number, then 36 bits for an offset.
constexpr uint64_t addressMark = 0x7fc;
constexpr int addressMarkShift = 52;
constexpr uint64_t addressOffsets = uint64_t{1} << 36;

// A function of the real loader's.
PFN_vkVoidFunction loadersFunction(VkDevice device, const char* name);
#define VKLAB_DRIVERS(device, call) reinterpret_cast<PFN_##call>(loadersFunction(device, #call))
