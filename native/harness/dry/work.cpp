// The work that ggml gives the GPU. A dry pass adds it to the thread's trace, and drops it.

#include "harness/dry/hooks.h"
#include "harness/dry/leftovers.h"
#include "harness/dry/limits.h"

#include <algorithm>

namespace {

// ggml records one command buffer at a time on a thread.
thread_local const DryPipeline* boundPipeline = nullptr;

uint64_t ordinalOf(const void* handle) {
    return Trace::current().ordinalOf(reinterpret_cast<uint64_t>(handle));
}

// ggml binds a pipeline before its buffers.
void object(const std::string& objection) {
    if (objection.empty()) return;
    Trace::current().objections.insert((boundPipeline ? boundPipeline->name : "") + ": " +
                                       objection);
}

} // namespace

void dry::CmdBindPipeline(VkCommandBuffer /*commands*/, VkPipelineBindPoint /*point*/,
                          VkPipeline pipeline) {
    boundPipeline = &objectOf<DryPipeline>(pipeline);
    Trace::current().add("pipeline", boundPipeline->key.value);
}

void dry::CmdBindDescriptorSets(VkCommandBuffer /*commands*/, VkPipelineBindPoint /*point*/,
                                VkPipelineLayout /*layout*/, uint32_t first, uint32_t count,
                                const VkDescriptorSet* sets, uint32_t dynamicCount,
                                const uint32_t* dynamicOffsets) {
    Trace& trace = Trace::current();
    trace.hash.addBytes(dynamicOffsets, dynamicCount * sizeof(uint32_t));
    for (uint32_t index = 0; index < count; ++index) {
        trace.add("set", ordinalOf(sets[index]));
        for (const auto& [number, it] : objectOf<DrySet>(sets[index])) {
            trace.add("binding", first + index, number, trace.describe(it.buffer), it.offset,
                      it.range);
            const bool isWhole = it.range == VK_WHOLE_SIZE;
            const uint64_t bytes = isWhole ? it.buffer.bytes - it.offset : it.range;
            object(objectToBinding(deviceLimits(), it.offset, bytes));
        }
    }
}

void dry::CmdPushConstants(VkCommandBuffer /*commands*/, VkPipelineLayout /*layout*/,
                           VkShaderStageFlags /*stages*/, uint32_t offset, uint32_t bytes,
                           const void* values) {
    Trace& trace = Trace::current();
    trace.add("constants", offset, bytes);
    for (size_t start = 0; start < bytes; start += sizeof(uint64_t)) {
        uint64_t word = 0;
        std::memcpy(&word, static_cast<const char*>(values) + start,
                    std::min(sizeof word, bytes - start));
        const uint64_t offsetInBuffer = word % addressOffsets;
        if (word >> addressMarkShift == addressMark) {
            trace.add("address", start, trace.ordinalOf(word - offsetInBuffer), offsetInBuffer);
        } else {
            trace.constants.add(withoutLeftovers(word));
            trace.exactConstants.add(word);
        }
    }
}

void dry::CmdDispatch(VkCommandBuffer /*commands*/, uint32_t x, uint32_t y, uint32_t z) {
    Trace& trace = Trace::current();
    trace.add("dispatch", x, y, z);
    object(objectToDispatch(deviceLimits(), x, y, z));
    if (x == 0 || y == 0 || z == 0) {
        ++trace.emptyDispatches;
        return;
    }
    ++trace.commands;
    trace.invocations = std::max(trace.invocations, boundPipeline->invocations * x * y * z);
    if (std::count(trace.pipelines.begin(), trace.pipelines.end(), boundPipeline) == 0)
        trace.pipelines.push_back(boundPipeline);
}

void dry::CmdPipelineBarrier(VkCommandBuffer /*commands*/, VkPipelineStageFlags from,
                             VkPipelineStageFlags to, VkDependencyFlags flags, uint32_t count,
                             const VkMemoryBarrier* barriers, uint32_t bufferCount,
                             const VkBufferMemoryBarrier* bufferBarriers, uint32_t imageCount,
                             const VkImageMemoryBarrier* /*imageBarriers*/) {
    Trace& trace = Trace::current();
    trace.add("barrier", from, to, flags);
    for (const VkMemoryBarrier* it = barriers; it < barriers + count; ++it) {
        trace.hash.add(it->srcAccessMask, it->dstAccessMask);
    }
    for (const VkBufferMemoryBarrier* it = bufferBarriers; it < bufferBarriers + bufferCount;
         ++it) {
        trace.hash.add(it->srcAccessMask, it->dstAccessMask,
                       trace.describe(objectOf<DryBuffer>(it->buffer)), it->offset, it->size);
    }
    trace.isOpaque |= imageCount > 0;
}

void dry::CmdCopyBuffer(VkCommandBuffer /*commands*/, VkBuffer from, VkBuffer to, uint32_t count,
                        const VkBufferCopy* regions) {
    Trace& trace = Trace::current();
    const uint64_t source = trace.describe(objectOf<DryBuffer>(from));
    trace.add("copy", source, trace.describe(objectOf<DryBuffer>(to)));
    trace.hash.addBytes(regions, count * sizeof(VkBufferCopy));
    if (from == to) ++trace.commands;
}

void dry::CmdFillBuffer(VkCommandBuffer /*commands*/, VkBuffer buffer, VkDeviceSize offset,
                        VkDeviceSize bytes, uint32_t value) {
    Trace& trace = Trace::current();
    trace.add("fill", trace.describe(objectOf<DryBuffer>(buffer)), offset, bytes, value);
    ++trace.commands;
}

VkResult dry::QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo* batches,
                          VkFence fence) {
    Trace& trace = Trace::current();
    trace.add("submit", ordinalOf(queue));
    trace.add("fence", ordinalOf(fence));
    for (const VkSubmitInfo* batch = batches; batch < batches + count; ++batch) {
        trace.add("batch", batch->commandBufferCount);
        for (uint32_t index = 0; index < batch->waitSemaphoreCount; ++index) {
            trace.add("after", ordinalOf(batch->pWaitSemaphores[index]),
                      batch->pWaitDstStageMask[index]);
        }
        for (uint32_t index = 0; index < batch->signalSemaphoreCount; ++index) {
            trace.add("signal", ordinalOf(batch->pSignalSemaphores[index]));
        }
    }
    return VK_SUCCESS;
}

VkResult dry::WaitForFences(VkDevice device, uint32_t count, const VkFence* fences,
                            VkBool32 /*all*/, uint64_t /*timeout*/) {
    for (uint32_t index = 0; index < count; ++index) GetFenceStatus(device, fences[index]);
    return VK_SUCCESS;
}

VkResult dry::GetFenceStatus(VkDevice /*device*/, VkFence fence) {
    Trace::current().add("wait", ordinalOf(fence));
    return VK_SUCCESS;
}

VkResult dry::WaitSemaphores(VkDevice /*device*/, const VkSemaphoreWaitInfo* info,
                             uint64_t /*timeout*/) {
    for (uint32_t index = 0; index < info->semaphoreCount; ++index) {
        Trace::current().add("wait", ordinalOf(info->pSemaphores[index]));
    }
    return VK_SUCCESS;
}
