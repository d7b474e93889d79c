#include "harness/graphs/unclamped.h"

#include <deque>
#include <vector>

#include <dlfcn.h>

static thread_local bool isThreadUnclamped = false;

void setUnclamped(bool isWanted) {
    isThreadUnclamped = isWanted;
}

static void updateUnclamped(VkDevice device, uint32_t count, const VkWriteDescriptorSet* writes,
                            uint32_t copies, const VkCopyDescriptorSet* copied) {
    static const auto own =
        reinterpret_cast<PFN_vkUpdateDescriptorSets>(dlsym(RTLD_NEXT, "vkUpdateDescriptorSets"));
    if (!isThreadUnclamped) return own(device, count, writes, copies, copied);
    std::vector<VkWriteDescriptorSet> changed(writes, writes + count);
    std::deque<std::vector<VkDescriptorBufferInfo>> buffers;
    for (VkWriteDescriptorSet& write : changed) {
        if (!write.pBufferInfo) continue;
        buffers.emplace_back(write.pBufferInfo, write.pBufferInfo + write.descriptorCount);
        for (VkDescriptorBufferInfo& buffer : buffers.back()) buffer.range = VK_WHOLE_SIZE;
        write.pBufferInfo = buffers.back().data();
    }
    own(device, count, changed.data(), copies, copied);
}

PFN_vkVoidFunction unclampedOr(PFN_vkVoidFunction own, std::string_view name) {
    const bool isHooked = own && name == "vkUpdateDescriptorSets";
    return isHooked ? reinterpret_cast<PFN_vkVoidFunction>(updateUnclamped) : own;
}
