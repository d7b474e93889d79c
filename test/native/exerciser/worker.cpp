#include "exerciser.h"

#include <fstream>
#include <iterator>

Worker::Worker(TestDevice& shared) : device(shared) {
    const VkCommandPoolCreateInfo poolInfo{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    vkCreateCommandPool(device.handle, &poolInfo, nullptr, &pool);
    const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, 128};
    VkPipelineLayoutCreateInfo layoutInfo{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
    layoutInfo.pushConstantRangeCount = 1;
    layoutInfo.pPushConstantRanges = &range;
    vkCreatePipelineLayout(device.handle, &layoutInfo, nullptr, &layout);
    const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                         VK_SEMAPHORE_TYPE_TIMELINE};
    const VkSemaphoreCreateInfo semaphoreInfo{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
    vkCreateSemaphore(device.handle, &semaphoreInfo, nullptr, &timeline);
}

Worker::~Worker() {
    if (releaser.joinable()) releaser.join();
    for (VkPipeline pipeline : pipelines) vkDestroyPipeline(device.handle, pipeline, nullptr);
    for (VkFence fence : fences) vkDestroyFence(device.handle, fence, nullptr);
    while (!memories.empty()) freeLast();
    vkDestroySemaphore(device.handle, timeline, nullptr);
    vkDestroyPipelineLayout(device.handle, layout, nullptr);
    vkDestroyCommandPool(device.handle, pool, nullptr);
}

VkResult Worker::compile(const std::string& file,
                         const std::vector<std::vector<uint32_t>>& constants, bool overflows) {
    std::ifstream stream(file, std::ios::binary);
    const std::vector<char> code(std::istreambuf_iterator<char>(stream), {});
    const VkShaderModuleCreateInfo moduleInfo{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr,
                                              0, code.size(),
                                              reinterpret_cast<const uint32_t*>(code.data())};
    VkShaderModule module = VK_NULL_HANDLE;
    vkCreateShaderModule(device.handle, &moduleInfo, nullptr, &module);

    const VkSpecializationMapEntry entries[] = {{0, 0, 4}, {1, 4, 4}, {2, 8, 4}};
    std::vector<VkSpecializationInfo> specialisations;
    for (const auto& values : constants) {
        specialisations.push_back(
            {uint32_t(values.size()), entries, values.size() * 4, values.data()});
    }
    std::vector<VkComputePipelineCreateInfo> infos;
    for (const auto& specialisation : specialisations) {
        const VkPipelineShaderStageCreateInfo stage{
            VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
            nullptr,
            0,
            VK_SHADER_STAGE_COMPUTE_BIT,
            module,
            "main",
            &specialisation};
        infos.push_back(
            {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, nullptr, 0, stage, layout});
    }
    isBottomless = overflows;
    std::vector<VkPipeline> created(infos.size());
    const VkResult result =
        vkCreateComputePipelines(device.handle, VK_NULL_HANDLE, uint32_t(infos.size()),
                                 infos.data(), nullptr, created.data());
    pipelines.insert(pipelines.end(), created.begin(), created.end());
    vkDestroyShaderModule(device.handle, module, nullptr);
    return result;
}

VkCommandBuffer Worker::begin(VkCommandBufferLevel level) {
    const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                           pool, level, 1};
    VkCommandBuffer buffer = VK_NULL_HANDLE;
    vkAllocateCommandBuffers(device.handle, &info, &buffer);
    const VkCommandBufferInheritanceInfo inheritance{
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    const VkCommandBufferBeginInfo beginInfo{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                             0, &inheritance};
    vkBeginCommandBuffer(buffer, &beginInfo);
    return buffer;
}

VkResult Worker::dispatch(const std::string& how) {
    VkCommandBuffer primary = begin(VK_COMMAND_BUFFER_LEVEL_PRIMARY);
    VkCommandBuffer inner = how == "secondary" ? begin(VK_COMMAND_BUFFER_LEVEL_SECONDARY) : primary;
    vkCmdBindPipeline(inner, VK_PIPELINE_BIND_POINT_COMPUTE, pipelines.back());
    if (how != "bound") vkCmdDispatch(inner, 1, 1, 1);
    if (inner != primary) {
        vkEndCommandBuffer(inner);
        vkCmdExecuteCommands(primary, 1, &inner);
    }
    vkEndCommandBuffer(primary);
    VkSubmitInfo batch{VK_STRUCTURE_TYPE_SUBMIT_INFO};
    batch.commandBufferCount = 1;
    batch.pCommandBuffers = &primary;
    return how == "unsubmitted" ? VK_SUCCESS : submit(&batch, VK_NULL_HANDLE);
}

VkResult Worker::submit(const VkSubmitInfo* batch, VkFence signalled) {
    const std::lock_guard lock(device.queueMutex);
    return vkQueueSubmit(device.queue, batch ? 1 : 0, batch, signalled);
}

VkResult Worker::holdQueue(int milliseconds) {
    const uint64_t value = ++timelineValue;
    releaser = std::thread([this, milliseconds, value] {
        std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
        const VkSemaphoreSignalInfo signal{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr,
                                           timeline, value};
        vkSignalSemaphore(device.handle, &signal);
    });
    const VkTimelineSemaphoreSubmitInfo values{VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                               nullptr, 1, &value};
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkSubmitInfo batch{VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, 1, &timeline, &stage};
    return submit(&batch, VK_NULL_HANDLE);
}

// As in ggml, the fence follows the work in a submission of its own.
VkFence Worker::submitFence(VkResult& result) {
    const VkFenceCreateInfo info{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    vkCreateFence(device.handle, &info, nullptr, &fences.emplace_back());
    result = submit(nullptr, fences.back());
    return fences.back();
}

VkResult Worker::waitForFence(uint64_t timeout) {
    VkResult result = VK_SUCCESS;
    VkFence fence = submitFence(result);
    return result ? result : vkWaitForFences(device.handle, 1, &fence, VK_TRUE, timeout);
}

VkResult Worker::pollFence() {
    VkResult result = VK_SUCCESS;
    VkFence fence = submitFence(result);
    if (result) return result;
    while ((result = vkGetFenceStatus(device.handle, fence)) == VK_NOT_READY) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return result;
}

VkResult Worker::waitForSemaphore(uint64_t timeout) {
    const uint64_t value = ++timelineValue;
    const VkSemaphoreSubmitInfo signal{VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, timeline,
                                       value, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    VkSubmitInfo2 batch{VK_STRUCTURE_TYPE_SUBMIT_INFO_2};
    batch.signalSemaphoreInfoCount = 1;
    batch.pSignalSemaphoreInfos = &signal;
    {
        const std::lock_guard lock(device.queueMutex);
        if (const VkResult result = vkQueueSubmit2(device.queue, 1, &batch, VK_NULL_HANDLE))
            return result;
    }
    const VkSemaphoreWaitInfo info{
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timeline, &value};
    return vkWaitSemaphores(device.handle, &info, timeout);
}

VkResult Worker::allocate(uint64_t bytes) {
    const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, bytes, 0};
    VkDeviceMemory memory = VK_NULL_HANDLE;
    const VkResult result = vkAllocateMemory(device.handle, &info, nullptr, &memory);
    if (result == VK_SUCCESS) memories.push_back(memory);
    return result;
}

VkResult Worker::freeLast() {
    vkFreeMemory(device.handle, memories.back(), nullptr);
    memories.pop_back();
    return VK_SUCCESS;
}
