// ggml gets nearly all of Vulkan's functions from the loader by name, so a dry pass stands in
// front of that lookup. What it doesn't replace, such as the device's limits, is the driver's own.

#include "harness/dry/hooks.h"
#include "harness/graphs/subgroups.h"
#include "harness/graphs/unclamped.h"

#include <algorithm>

#include <dlfcn.h>

namespace {

bool isDry = false;

template <typename Function> Function loadersExport(const char* name) {
    return reinterpret_cast<Function>(dlsym(RTLD_NEXT, name));
}

// It ignores its arguments, so it can stand for any function that returns nothing or a VkResult.
VkResult succeed() {
    return VK_SUCCESS;
}

VkResult traceUnknownWork() {
    Trace::current().isOpaque = true;
    return VK_SUCCESS;
}

// These name only the objects of a dry pass, and do nothing that a trace must show.
constexpr std::string_view ignoredCalls[] = {
    "vkFreeMemory",         "vkUnmapMemory",        "vkDestroyShaderModule", "vkDestroyPipeline",
    "vkDestroyCommandPool", "vkResetCommandPool",   "vkFreeCommandBuffers",  "vkBeginCommandBuffer",
    "vkEndCommandBuffer",   "vkResetCommandBuffer", "vkDestroyFence",        "vkResetFences",
    "vkDestroySemaphore",   "vkSignalSemaphore",    "vkDestroyEvent",        "vkResetEvent",
};

template <typename Function> PFN_vkVoidFunction untyped(Function function) {
    return reinterpret_cast<PFN_vkVoidFunction>(function);
}

PFN_vkVoidFunction dryFunction(std::string_view name) {
#define HOOK(call) {"vk" #call, untyped(dry::call)}, {"vk" #call "KHR", untyped(dry::call)},
    static const std::map<std::string_view, PFN_vkVoidFunction> hooks = {
        VKLAB_DRY_OBJECT_CALLS(HOOK) VKLAB_DRY_WORK_CALLS(HOOK)};
#undef HOOK
    if (const auto hook = hooks.find(name); hook != hooks.end()) return hook->second;
    if (name == "vkGetDeviceProcAddr") return untyped(vkGetDeviceProcAddr);
    const bool isIgnored = std::count(std::begin(ignoredCalls), std::end(ignoredCalls), name) > 0;
    if (isIgnored || name.find("DebugUtilsLabel") != std::string_view::npos)
        return untyped(succeed);
    const bool isWork = name.rfind("vkCmd", 0) == 0 || name.rfind("vkQueueSubmit", 0) == 0;
    return isWork ? untyped(traceUnknownWork) : nullptr;
}

// A function that the driver lacks must stay missing.
PFN_vkVoidFunction dryOr(PFN_vkVoidFunction own, const char* name) {
    if (!isDry) return unclampedOr(own, name);
    const PFN_vkVoidFunction hook = own ? dryFunction(name) : nullptr;
    return hook ? hook : own;
}

} // namespace

void beginDryPass() {
    isDry = true;
    setenv("GGML_VK_DEBUG_MARKERS", "1", 1);
}

PFN_vkVoidFunction loadersFunction(VkDevice device, const char* name) {
    return loadersExport<PFN_vkGetDeviceProcAddr>("vkGetDeviceProcAddr")(device, name);
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* pName) {
    static const auto own = loadersExport<PFN_vkGetInstanceProcAddr>("vkGetInstanceProcAddr");
    return dryOr(reportingSubgroupsOr(own(instance, pName), pName), pName);
}

PFN_vkVoidFunction vkGetDeviceProcAddr(VkDevice device, const char* pName) {
    return dryOr(loadersFunction(device, pName), pName);
}

// ggml calls this one without looking it up.
void vkCmdCopyBuffer(VkCommandBuffer commandBuffer, VkBuffer srcBuffer, VkBuffer dstBuffer,
                     uint32_t regionCount, const VkBufferCopy* pRegions) {
    static const auto own = loadersExport<PFN_vkCmdCopyBuffer>("vkCmdCopyBuffer");
    (isDry ? dry::CmdCopyBuffer : own)(commandBuffer, srcBuffer, dstBuffer, regionCount, pRegions);
}
