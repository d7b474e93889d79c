// The objects of a dry pass. None takes memory of the GPU's, so every case fits on every device.

#include "harness/dry/hooks.h"
#include "harness/dry/limits.h"

#include <atomic>
#include <deque>
#include <mutex>

#include <sys/mman.h>

namespace {

uint64_t nextSerial() {
    static std::atomic<uint64_t> last{0};
    return ++last;
}

// For an object that has no state, and only needs telling from others.
template <typename Handle> VkResult createStateless(Handle* created) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): nothing is ever read through it.
    *created = reinterpret_cast<Handle>(nextSerial());
    return VK_SUCCESS;
}

// A memory handle holds the allocation's size and its type.
constexpr uint64_t memoryTypeCount = VK_MAX_MEMORY_TYPES;

// What the driver asks of such a buffer. Only the size depends on the buffer's own.
VkMemoryRequirements requirementsOf(VkDevice device, VkBufferUsageFlags usage) {
    static std::mutex mutex;
    static std::map<VkBufferUsageFlags, VkMemoryRequirements> known;
    const std::lock_guard lock(mutex);
    const auto [entry, isNew] = known.try_emplace(usage);
    if (!isNew) return entry->second;
    VkBufferCreateInfo info{};
    info.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO;
    info.size = 1;
    info.usage = usage;
    VkBuffer buffer = nullptr;
    VKLAB_DRIVERS(device, vkCreateBuffer)(device, &info, nullptr, &buffer);
    VKLAB_DRIVERS(device, vkGetBufferMemoryRequirements)(device, buffer, &entry->second);
    VKLAB_DRIVERS(device, vkDestroyBuffer)(device, buffer, nullptr);
    return entry->second;
}

void addChain(Hash& hash, const StructureChain& chain) {
    for (const ChainedStructure& link : chain)
        hash.add(link.header.sType).addBytes(link.settings, sizeof link.settings);
}

std::string objectToPipeline(const DryPipeline& pipeline, const Needs& needs) {
    std::string objection = objectToShader(deviceLimits(), needs);
    if (!objection.empty()) return objection;
    return objectToSubgroupSize(deviceLimits(), needs, pipeline.recipe.requiredSubgroupSize());
}

using DryPool = std::deque<DrySet>;
using SharedShader = std::shared_ptr<const DryShader>;

} // namespace

VkResult dry::CreateBuffer(VkDevice /*device*/, const VkBufferCreateInfo* info,
                           const VkAllocationCallbacks* /*allocator*/, VkBuffer* created) {
    // Only one thread's buffers meet in a trace, so the serial numbers may come round again.
    static thread_local uint16_t serial = 0;
    const VkDeviceAddress address = (addressMark << addressMarkShift) + ++serial * addressOffsets;
    *created = handleOf<VkBuffer>(new DryBuffer{address, info->size, info->usage});
    return VK_SUCCESS;
}

void dry::DestroyBuffer(VkDevice /*device*/, VkBuffer buffer,
                        const VkAllocationCallbacks* /*allocator*/) {
    delete static_cast<DryBuffer*>(static_cast<void*>(buffer));
}

void dry::GetBufferMemoryRequirements(VkDevice device, VkBuffer buffer,
                                      VkMemoryRequirements* needs) {
    const DryBuffer& it = objectOf<DryBuffer>(buffer);
    *needs = requirementsOf(device, it.usage);
    needs->size = (it.bytes + needs->alignment - 1) / needs->alignment * needs->alignment;
}

VkResult dry::AllocateMemory(VkDevice /*device*/, const VkMemoryAllocateInfo* info,
                             const VkAllocationCallbacks* /*allocator*/, VkDeviceMemory* created) {
    const uint64_t packed = info->allocationSize * memoryTypeCount + info->memoryTypeIndex;
    *created = reinterpret_cast<VkDeviceMemory>(packed); // NOLINT(performance-no-int-to-ptr)
    return VK_SUCCESS;
}

VkResult dry::BindBufferMemory(VkDevice /*device*/, VkBuffer buffer, VkDeviceMemory memory,
                               VkDeviceSize /*offset*/) {
    objectOf<DryBuffer>(buffer).memoryType =
        static_cast<uint32_t>(reinterpret_cast<uint64_t>(memory) % memoryTypeCount);
    return VK_SUCCESS;
}

// What is mapped is never read, so all share one region, whose pages cost nothing until written.
VkResult dry::MapMemory(VkDevice /*device*/, VkDeviceMemory memory, VkDeviceSize /*offset*/,
                        VkDeviceSize /*size*/, VkMemoryMapFlags /*flags*/, void** mapped) {
    static std::mutex mutex;
    static void* region = nullptr;
    static size_t regionBytes = 0;
    const std::lock_guard lock(mutex);
    const size_t bytes = reinterpret_cast<uint64_t>(memory) / memoryTypeCount;
    if (bytes > regionBytes) {
        void* larger = mmap(nullptr, 2 * bytes, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (larger == MAP_FAILED) return VK_ERROR_MEMORY_MAP_FAILED;
        region = larger;
        regionBytes = 2 * bytes;
    }
    *mapped = region;
    return VK_SUCCESS;
}

VkDeviceAddress dry::GetBufferDeviceAddress(VkDevice /*device*/,
                                            const VkBufferDeviceAddressInfo* info) {
    return objectOf<DryBuffer>(info->buffer).address;
}

// Modules and pipelines last as long as the process, since traces point to them.
VkResult dry::CreateShaderModule(VkDevice /*device*/, const VkShaderModuleCreateInfo* info,
                                 const VkAllocationCallbacks* /*allocator*/,
                                 VkShaderModule* created) {
    const Hash content = Hash().addBytes(info->pCode, info->codeSize);
    static std::mutex mutex;
    static std::map<uint64_t, SharedShader> modules;
    const std::lock_guard lock(mutex);
    SharedShader& module = modules[content.value];
    if (!module) module.reset(new DryShader{Shader(info->pCode, info->codeSize), content});
    *created = handleOf<VkShaderModule>(&module);
    return VK_SUCCESS;
}

VkResult dry::CreateComputePipelines(VkDevice device, VkPipelineCache /*cache*/, uint32_t count,
                                     const VkComputePipelineCreateInfo* infos,
                                     const VkAllocationCallbacks* /*allocator*/,
                                     VkPipeline* created) {
    for (uint32_t index = 0; index < count; ++index) {
        const VkPipelineShaderStageCreateInfo& stage = infos[index].stage;
        auto* pipeline = new DryPipeline{objectOf<SharedShader>(stage.module),
                                         constantsOf(stage.pSpecializationInfo),
                                         {device, infos[index]},
                                         {},
                                         {},
                                         {}};
        const Needs needs = needsOf(pipeline->code->shader, pipeline->constants);
        pipeline->objection = objectToPipeline(*pipeline, needs);
        const std::vector<uint64_t>& size = needs.workgroupSize;
        pipeline->invocations = size[0] * size[1] * size[2];
        Hash& key = pipeline->key;
        key.add(pipeline->code->content.value, infos[index].flags, stage.flags);
        for (const uint64_t id : pipeline->constants.ids) key.add(id);
        for (const uint64_t value : pipeline->constants.values) key.add(value);
        addChain(key, pipeline->recipe.pipelineChain);
        addChain(key, pipeline->recipe.stageChain);
        created[index] = handleOf<VkPipeline>(pipeline);
    }
    return VK_SUCCESS;
}

VkResult dry::SetDebugUtilsObjectNameEXT(VkDevice /*device*/,
                                         const VkDebugUtilsObjectNameInfoEXT* info) {
    if (info->objectType != VK_OBJECT_TYPE_PIPELINE) return VK_SUCCESS;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): Vulkan passes this handle as a number.
    reinterpret_cast<DryPipeline*>(info->objectHandle)->name = info->pObjectName;
    return VK_SUCCESS;
}

VkResult dry::GetPipelineExecutableStatisticsKHR(VkDevice /*device*/,
                                                 const VkPipelineExecutableInfoKHR* /*info*/,
                                                 uint32_t* count,
                                                 VkPipelineExecutableStatisticKHR* /*statistics*/) {
    *count = 0;
    return VK_SUCCESS;
}

VkResult dry::CreateDescriptorPool(VkDevice /*device*/, const VkDescriptorPoolCreateInfo* /*info*/,
                                   const VkAllocationCallbacks* /*allocator*/,
                                   VkDescriptorPool* created) {
    *created = handleOf<VkDescriptorPool>(new DryPool);
    return VK_SUCCESS;
}

void dry::DestroyDescriptorPool(VkDevice /*device*/, VkDescriptorPool pool,
                                const VkAllocationCallbacks* /*allocator*/) {
    delete static_cast<DryPool*>(static_cast<void*>(pool));
}

VkResult dry::AllocateDescriptorSets(VkDevice /*device*/, const VkDescriptorSetAllocateInfo* info,
                                     VkDescriptorSet* created) {
    auto& pool = objectOf<DryPool>(info->descriptorPool);
    for (uint32_t index = 0; index < info->descriptorSetCount; ++index) {
        created[index] = handleOf<VkDescriptorSet>(&pool.emplace_back());
    }
    return VK_SUCCESS;
}

void dry::UpdateDescriptorSets(VkDevice /*device*/, uint32_t count,
                               const VkWriteDescriptorSet* writes, uint32_t copies,
                               const VkCopyDescriptorSet* /*copied*/) {
    Trace::current().isOpaque |= copies > 0;
    for (const VkWriteDescriptorSet* write = writes; write < writes + count; ++write) {
        Trace::current().isOpaque |= !write->pBufferInfo;
        for (uint32_t index = 0; write->pBufferInfo && index < write->descriptorCount; ++index) {
            const VkDescriptorBufferInfo& info = write->pBufferInfo[index];
            const DryBuffer buffer = info.buffer ? objectOf<DryBuffer>(info.buffer) : DryBuffer{};
            objectOf<DrySet>(write->dstSet)[write->dstBinding + index] = {buffer, info.offset,
                                                                          info.range};
        }
    }
}

VkResult dry::CreateCommandPool(VkDevice /*device*/, const VkCommandPoolCreateInfo* /*info*/,
                                const VkAllocationCallbacks* /*allocator*/,
                                VkCommandPool* created) {
    return createStateless(created);
}

VkResult dry::AllocateCommandBuffers(VkDevice /*device*/, const VkCommandBufferAllocateInfo* info,
                                     VkCommandBuffer* created) {
    for (uint32_t index = 0; index < info->commandBufferCount; ++index) {
        createStateless(&created[index]);
    }
    return VK_SUCCESS;
}

VkResult dry::CreateFence(VkDevice /*device*/, const VkFenceCreateInfo* /*info*/,
                          const VkAllocationCallbacks* /*allocator*/, VkFence* created) {
    return createStateless(created);
}

VkResult dry::CreateSemaphore(VkDevice /*device*/, const VkSemaphoreCreateInfo* /*info*/,
                              const VkAllocationCallbacks* /*allocator*/, VkSemaphore* created) {
    return createStateless(created);
}

VkResult dry::CreateEvent(VkDevice /*device*/, const VkEventCreateInfo* /*info*/,
                          const VkAllocationCallbacks* /*allocator*/, VkEvent* created) {
    return createStateless(created);
}

// All work is done as soon as it is submitted.
VkResult dry::GetSemaphoreCounterValue(VkDevice /*device*/, VkSemaphore /*semaphore*/,
                                       uint64_t* value) {
    *value = UINT64_MAX;
    return VK_SUCCESS;
}
