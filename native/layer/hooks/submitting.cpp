#include "layer/hooks/hooks.h"
#include "layer/recorder/recorder.h"
#include "layer/recorder/totals.h"
#include "layer/settings.h"
#include "layer/tracking/waiting.h"

namespace {

// All that one call submits, in either of Vulkan's two forms.
struct Work {
    Pipelines pipelines;
    std::vector<Signal> signals;
};

void addBatch(Work& work, const Device& device, const VkSubmitInfo& batch) {
    for (uint32_t index = 0; index < batch.commandBufferCount; ++index) {
        device.addDispatchesOf(batch.pCommandBuffers[index], work.pipelines);
    }
    const auto* timeline = findInChain<VkTimelineSemaphoreSubmitInfo>(
        batch.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    if (!timeline || !timeline->pSignalSemaphoreValues) return;
    const uint32_t count =
        std::min(batch.signalSemaphoreCount, timeline->signalSemaphoreValueCount);
    for (uint32_t index = 0; index < count; ++index) {
        work.signals.push_back(
            {idOf(batch.pSignalSemaphores[index]), timeline->pSignalSemaphoreValues[index]});
    }
}

void addBatch(Work& work, const Device& device, const VkSubmitInfo2& batch) {
    for (uint32_t index = 0; index < batch.commandBufferInfoCount; ++index) {
        device.addDispatchesOf(batch.pCommandBufferInfos[index].commandBuffer, work.pipelines);
    }
    for (uint32_t index = 0; index < batch.signalSemaphoreInfoCount; ++index) {
        const VkSemaphoreSubmitInfo& signal = batch.pSignalSemaphoreInfos[index];
        work.signals.push_back({idOf(signal.semaphore), signal.value});
    }
}

void recordSubmission(const Point& point, const Pipelines& pipelines) {
    for (const auto& pipeline : pipelines) pipeline->recordDispatch();
    recordTotalsEverySecond();
    if (point.submission > recordedInFull) return;
    Event event("submit");
    event.number("submission", point.submission);
    event.numbers("pipelines", numbersOf(pipelines));
}

template <typename Batch, typename Submit>
VkResult submit(Device& device, Submit callDriver, VkQueue queue, uint32_t count,
                const Batch* batches, VkFence fence) {
    abandonWait();
    if (device.playsDead) return device.noteLoss(VK_ERROR_DEVICE_LOST);
    Work work;
    for (uint32_t index = 0; index < count; ++index) addBatch(work, device, batches[index]);
    if (fence) work.signals.push_back({idOf(fence), 0});
    const Point point = device.timeline.submit(idOf(queue), work.pipelines, work.signals);
    recordSubmission(point, work.pipelines);

    const auto strikes = [&](FaultKind kind) {
        return !work.pipelines.empty() && settings().faults.strike(kind, work.pipelines);
    };
    if (strikes(FaultKind::hang)) device.timeline.stall(point);
    if (!strikes(FaultKind::deviceLost))
        return device.noteLoss(callDriver(queue, count, batches, fence));
    // A program may free all that a lost device was using, so the real one must be done with it.
    device.next.QueueWaitIdle(queue);
    device.playsDead = true;
    return VK_SUCCESS;
}

} // namespace

VKAPI_ATTR VkResult VKAPI_CALL hooks::QueueSubmit(VkQueue queue, uint32_t count,
                                                  const VkSubmitInfo* batches, VkFence fence) {
    Device& device = deviceOf(queue);
    return submit(device, device.next.QueueSubmit, queue, count, batches, fence);
}

VKAPI_ATTR VkResult VKAPI_CALL hooks::QueueSubmit2(VkQueue queue, uint32_t count,
                                                   const VkSubmitInfo2* batches, VkFence fence) {
    Device& device = deviceOf(queue);
    return submit(device, device.next.QueueSubmit2, queue, count, batches, fence);
}
