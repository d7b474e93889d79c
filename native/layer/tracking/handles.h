#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

// Vulkan's handles are pointers on 64-bit systems, and most are integers elsewhere.
inline uint64_t idOf(uint64_t handle) {
    return handle;
}
inline uint64_t idOf(const void* handle) {
    return reinterpret_cast<uintptr_t>(handle);
}

// What the layer keeps for each object of one kind. Any thread may use it.
// An object is removed before the driver destroys it, since another may get its handle at once.
template <typename Kept> class Handles {
public:
    void put(uint64_t id, std::shared_ptr<Kept> kept) {
        const std::lock_guard lock(mutex);
        table[id] = std::move(kept);
    }

    std::shared_ptr<Kept> find(uint64_t id) const {
        const std::lock_guard lock(mutex);
        const auto found = table.find(id);
        return found == table.end() ? nullptr : std::static_pointer_cast<Kept>(found->second);
    }

    std::shared_ptr<Kept> take(uint64_t id) {
        const std::lock_guard lock(mutex);
        const auto node = table.extract(id);
        return node ? std::static_pointer_cast<Kept>(node.mapped()) : nullptr;
    }

private:
    mutable std::mutex mutex;
    // One type of map for all kinds keeps the build short.
    std::map<uint64_t, std::shared_ptr<void>> table;
};
