// Which pipelines each command buffer dispatches. One that is only bound has not run.

#include "layer/hooks/hooks.h"

static const DeviceCalls& noteDispatch(VkCommandBuffer buffer) {
    const Device& device = deviceOf(buffer);
    const auto commands = device.commands.find(idOf(buffer));
    if (commands && commands->bound) addOnce(commands->dispatched, commands->bound);
    return device.next;
}

VKAPI_ATTR VkResult VKAPI_CALL hooks::BeginCommandBuffer(VkCommandBuffer buffer,
                                                         const VkCommandBufferBeginInfo* info) {
    Device& device = deviceOf(buffer);
    device.commands.put(idOf(buffer), std::make_shared<Commands>());
    return device.next.BeginCommandBuffer(buffer, info);
}

VKAPI_ATTR void VKAPI_CALL hooks::FreeCommandBuffers(VkDevice handle, VkCommandPool pool,
                                                     uint32_t count,
                                                     const VkCommandBuffer* buffers) {
    Device& device = deviceOf(handle);
    for (uint32_t index = 0; index < count; ++index) device.commands.take(idOf(buffers[index]));
    device.next.FreeCommandBuffers(handle, pool, count, buffers);
}

VKAPI_ATTR void VKAPI_CALL hooks::CmdBindPipeline(VkCommandBuffer buffer, VkPipelineBindPoint point,
                                                  VkPipeline pipeline) {
    const Device& device = deviceOf(buffer);
    const auto commands = device.commands.find(idOf(buffer));
    if (commands && point == VK_PIPELINE_BIND_POINT_COMPUTE) {
        commands->bound = device.pipelines.find(idOf(pipeline));
    }
    device.next.CmdBindPipeline(buffer, point, pipeline);
}

VKAPI_ATTR void VKAPI_CALL hooks::CmdDispatch(VkCommandBuffer buffer, uint32_t x, uint32_t y,
                                              uint32_t z) {
    noteDispatch(buffer).CmdDispatch(buffer, x, y, z);
}

VKAPI_ATTR void VKAPI_CALL hooks::CmdDispatchBase(VkCommandBuffer buffer, uint32_t baseX,
                                                  uint32_t baseY, uint32_t baseZ, uint32_t x,
                                                  uint32_t y, uint32_t z) {
    noteDispatch(buffer).CmdDispatchBase(buffer, baseX, baseY, baseZ, x, y, z);
}

VKAPI_ATTR void VKAPI_CALL hooks::CmdDispatchIndirect(VkCommandBuffer buffer, VkBuffer counts,
                                                      VkDeviceSize offset) {
    noteDispatch(buffer).CmdDispatchIndirect(buffer, counts, offset);
}

VKAPI_ATTR void VKAPI_CALL hooks::CmdExecuteCommands(VkCommandBuffer buffer, uint32_t count,
                                                     const VkCommandBuffer* secondaries) {
    const Device& device = deviceOf(buffer);
    const auto commands = device.commands.find(idOf(buffer));
    for (uint32_t index = 0; commands && index < count; ++index) {
        device.addDispatchesOf(secondaries[index], commands->dispatched);
    }
    device.next.CmdExecuteCommands(buffer, count, secondaries);
}
