#include "layer/twin/imposing.h"

#include "layer/recorder/recorder.h"

#include <algorithm>

namespace {

Values imposed(const Twin& imposer, Rule rule, Values device, const Values& twin) {
    if (imposer.isDry && rule != Rule::flag) return twin;
    for (size_t index = 0; index < device.size(); ++index) {
        uint64_t& value = device[index];
        if (rule == Rule::flag || rule == Rule::most) value = std::min(value, twin[index]);
        if (rule == Rule::alignment) value = std::max(value, twin[index]);
        if (rule == Rule::mask) value &= twin[index];
    }
    return device;
}

bool isDeviceLocal(const VkMemoryHeap& heap) {
    return (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) != 0;
}

// Heaps are paired by their rank in size: the main one with the main one, the BAR with the BAR.
Values twinHeaps(const Twin& twin, bool deviceLocal) {
    Values sizes;
    for (const Twin::Heap& heap : twin.heaps) {
        if (heap.isDeviceLocal == deviceLocal) sizes.push_back(heap.bytes);
    }
    std::sort(sizes.rbegin(), sizes.rend());
    return sizes;
}

Values deviceHeaps(const VkPhysicalDeviceMemoryProperties& memory, bool deviceLocal) {
    Values sizes;
    for (uint32_t index = 0; index < memory.memoryHeapCount; ++index) {
        const VkMemoryHeap& heap = memory.memoryHeaps[index];
        if (isDeviceLocal(heap) == deviceLocal) sizes.push_back(heap.size);
    }
    std::sort(sizes.rbegin(), sizes.rend());
    return sizes;
}

std::string valuesText(const Values& values, Rule rule = Rule::most) {
    if (values.empty()) return "none";
    if (rule == Rule::flag) return values[0] != 0 ? "true" : "false";
    std::string text;
    for (const uint64_t value : values) text += (text.empty() ? "" : ", ") + std::to_string(value);
    return text;
}

void recordUnimitated(const std::string& name, const std::string& twin, const std::string& device,
                      const char* reason) {
    Event event("unimitated");
    event.text("name", name);
    event.text("twin", twin);
    event.text("device", device);
    event.text("reason", reason);
}

void compareField(const Twin& twin, const Gpu& gpu, const std::string& name, const Values& wanted) {
    const Field* field = findField(name);
    if (!field) return recordUnimitated(name, valuesText(wanted), "", "unknown");
    const Values own = gpu.read(*field);
    if (imposed(twin, field->rule, own, wanted) == wanted) return;
    const char* reason = field->rule == Rule::fixed ? "cannot-imitate" : "device-has-less";
    recordUnimitated(name, valuesText(wanted, field->rule), valuesText(own, field->rule), reason);
}

void compareHeaps(const Twin& twin, const VkPhysicalDeviceMemoryProperties& memory,
                  bool deviceLocal) {
    const Values wanted = twinHeaps(twin, deviceLocal);
    const Values own = deviceHeaps(memory, deviceLocal);
    const bool hasRoom = own.size() >= wanted.size() &&
                         std::equal(wanted.begin(), wanted.end(), own.begin(), std::less_equal<>());
    if (hasRoom) return;
    recordUnimitated(deviceLocal ? "device-local heap" : "host heap", valuesText(wanted),
                     valuesText(own), "device-has-less");
}

// ggml also chooses by the driver, which must then not be the device's own.
void imposeVendor(uint32_t vendor, void* chain) {
    for (auto* link = static_cast<VkBaseOutStructure*>(chain); link; link = link->pNext) {
        if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2)
            reinterpret_cast<VkPhysicalDeviceProperties2*>(link)->properties.vendorID = vendor;
        if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES)
            reinterpret_cast<VkPhysicalDeviceDriverProperties*>(link)->driverID = {};
        if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES)
            reinterpret_cast<VkPhysicalDeviceVulkan12Properties*>(link)->driverID = {};
    }
}

} // namespace

void imposeOnChain(const Twin& twin, void* chain) {
    if (twin.isDry && twin.vendor != 0) imposeVendor(twin.vendor, chain);
    for (const Field& field : fields()) {
        const auto wanted = twin.values.find(field.name);
        if (wanted == twin.values.end()) continue;
        for (auto* link = static_cast<VkBaseOutStructure*>(chain); link; link = link->pNext) {
            void* place = const_cast<void*>(field.within(link));
            if (place)
                field.store(place, imposed(twin, field.rule, field.load(place), wanted->second));
        }
    }
}

Values heapLimits(const Twin& twin, const VkPhysicalDeviceMemoryProperties& memory) {
    Values limits(memory.memoryHeapCount, UINT64_MAX);
    for (uint32_t index = 0; index < memory.memoryHeapCount; ++index) {
        const VkMemoryHeap& heap = memory.memoryHeaps[index];
        const Values wanted = twinHeaps(twin, isDeviceLocal(heap));
        if (wanted.empty()) continue;
        const Values own = deviceHeaps(memory, isDeviceLocal(heap));
        const auto rank =
            static_cast<size_t>(std::find(own.begin(), own.end(), heap.size) - own.begin());
        limits[index] = wanted[std::min(rank, wanted.size() - 1)];
    }
    return limits;
}

void imposeOnHeaps(const Twin& twin, VkPhysicalDeviceMemoryProperties& memory) {
    const Values limits = heapLimits(twin, memory);
    for (uint32_t index = 0; index < memory.memoryHeapCount; ++index) {
        VkDeviceSize& size = memory.memoryHeaps[index].size;
        size = std::min(size, limits[index]);
    }
}

void recordTwin(const Twin& twin, const Gpu& gpu, const VkPhysicalDeviceMemoryProperties& memory) {
    Event("twin").text("name", twin.name);
    for (const auto& [name, wanted] : twin.values) compareField(twin, gpu, name, wanted);
    for (const auto& [name, isWanted] : twin.extensions) {
        if (isWanted && !gpu.offers(name))
            recordUnimitated(name, "present", "absent", "device-has-less");
    }
    compareHeaps(twin, memory, true);
    compareHeaps(twin, memory, false);
}
