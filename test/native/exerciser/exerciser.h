#pragma once

#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <vulkan/vulkan_core.h>

// Once this is set, the thread overflows its stack when the driver next allocates.
inline thread_local bool isBottomless = false;

// The first device that Vulkan lists, with one queue that all threads share, as in ggml.
struct TestDevice {
    // `wanted` is an extension, `shaderFloat16` or empty.
    VkResult open(const std::string& wanted);
    void close();
    // As told by the structures that gather a whole version of Vulkan, which the probe doesn't use.
    std::string describe() const;

    VkInstance instance = VK_NULL_HANDLE;
    VkPhysicalDevice physical = VK_NULL_HANDLE;
    VkDevice handle = VK_NULL_HANDLE;
    VkQueue queue = VK_NULL_HANDLE;
    std::mutex queueMutex;
};

// One thread's objects. Each method is a step that main.cpp describes.
class Worker {
public:
    explicit Worker(TestDevice& shared);
    ~Worker();

    VkResult compile(const std::string& file, const std::vector<std::vector<uint32_t>>& constants,
                     bool overflows);
    VkResult dispatch(const std::string& how);
    VkResult holdQueue(int milliseconds);
    VkResult waitForFence(uint64_t timeout);
    VkResult pollFence();
    VkResult waitForSemaphore(uint64_t timeout);
    VkResult allocate(uint64_t bytes);
    VkResult freeLast();

private:
    VkCommandBuffer begin(VkCommandBufferLevel level);
    VkResult submit(const VkSubmitInfo* batch, VkFence signalled);
    VkFence submitFence(VkResult& result);

    TestDevice& device;
    VkCommandPool pool = VK_NULL_HANDLE;
    VkPipelineLayout layout = VK_NULL_HANDLE;
    VkSemaphore timeline = VK_NULL_HANDLE;
    uint64_t timelineValue = 0;
    std::vector<VkPipeline> pipelines;
    std::vector<VkFence> fences;
    std::vector<VkDeviceMemory> memories;
    std::thread releaser;
};
