#include "layer/hooks/hooks.h"
#include "layer/recorder/recorder.h"
#include "layer/settings.h"
#include "layer/tracking/waiting.h"
#include "layer/twin/objections.h"
#include "layer/twin/refusal.h"

#include <algorithm>
#include <thread>

namespace {

std::shared_ptr<Shader> shaderOf(const Device& device,
                                 const VkPipelineShaderStageCreateInfo& stage) {
    // VK_KHR_maintenance5 lets a stage carry its code in place of a module.
    const auto* code = findInChain<VkShaderModuleCreateInfo>(
        stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
    if (!stage.module && code) return std::make_shared<Shader>(code->pCode, code->codeSize);
    return device.shaders.find(idOf(stage.module));
}

void recordCompile(const Pipeline& pipeline, const Constants& constants,
                   const VkPipelineShaderStageCreateInfo& stage) {
    const auto* required = findInChain<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
        stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
    Event event("compile");
    event.number("pipeline", pipeline.number);
    event.text("shader", pipeline.shader->key);
    event.number("idBound", pipeline.shader->idBound());
    event.numbers("constantIds", constants.ids);
    event.numbers("constants", constants.values);
    if (required) event.number("subgroupSize", required->requiredSubgroupSize);
}

// Whether the twin and the faults let the driver have it.
bool admitPipeline(const std::shared_ptr<Pipeline>& pipeline, const Constants& constants) {
    const auto& twin = settings().twin;
    if (twin && refuse("pipeline", objectToShader(*twin, needsOf(*pipeline->shader, constants))))
        return false;
    Injector& faults = settings().faults;
    if (const Fault* slow = faults.strike(FaultKind::compileSlow, {pipeline})) {
        std::this_thread::sleep_for(std::chrono::duration<double>(*slow->seconds));
    }
    if (faults.strike(FaultKind::compileCrash, {pipeline})) segfault();
    return !faults.strike(FaultKind::compileError, {pipeline});
}

VkResult compileOne(VkDevice handle, VkPipelineCache cache, const VkComputePipelineCreateInfo& info,
                    const VkAllocationCallbacks* allocator, VkPipeline& created) {
    Device& device = deviceOf(handle);
    const auto callDriver = [&] {
        // A compiler that recurses without end is one of the ways that drivers crash.
        const SpareStack stack;
        return device.next.CreateComputePipelines(handle, cache, 1, &info, allocator, &created);
    };
    const std::shared_ptr<Shader> shader = shaderOf(device, info.stage);
    if (!shader) return callDriver();

    const auto pipeline = std::make_shared<Pipeline>(shader);
    const Constants constants = constantsOf(info.stage.pSpecializationInfo);
    pipeline->suspect();
    recordCompile(*pipeline, constants, info.stage);

    const Clock::time_point began = Clock::now();
    threadNote().compiling = pipeline->number;
    const VkResult result = admitPipeline(pipeline, constants) ? callDriver() : VK_ERROR_UNKNOWN;
    threadNote().compiling = 0;

    if (result == VK_SUCCESS) device.pipelines.put(idOf(created), pipeline);
    if (result >= VK_SUCCESS) pipeline->acquit();
    Event event("compiled");
    event.number("pipeline", pipeline->number);
    event.number("ms", millisecondsIn(Clock::now() - began));
    event.integer("result", result);
    return result;
}

} // namespace

VKAPI_ATTR VkResult VKAPI_CALL hooks::CreateShaderModule(VkDevice handle,
                                                         const VkShaderModuleCreateInfo* info,
                                                         const VkAllocationCallbacks* allocator,
                                                         VkShaderModule* created) {
    Device& device = deviceOf(handle);
    const VkResult result = device.next.CreateShaderModule(handle, info, allocator, created);
    if (result == VK_SUCCESS) {
        device.shaders.put(idOf(*created), std::make_shared<Shader>(info->pCode, info->codeSize));
    }
    return result;
}

VKAPI_ATTR void VKAPI_CALL hooks::DestroyShaderModule(VkDevice handle, VkShaderModule module,
                                                      const VkAllocationCallbacks* allocator) {
    Device& device = deviceOf(handle);
    device.shaders.take(idOf(module));
    device.next.DestroyShaderModule(handle, module, allocator);
}

// The driver gets them one at a time, so that a crash has one suspect.
VKAPI_ATTR VkResult VKAPI_CALL
hooks::CreateComputePipelines(VkDevice handle, VkPipelineCache cache, uint32_t count,
                              const VkComputePipelineCreateInfo* infos,
                              const VkAllocationCallbacks* allocator, VkPipeline* created) {
    abandonWait();
    std::fill_n(created, count, VkPipeline{});
    VkResult worst = VK_SUCCESS;
    for (uint32_t index = 0; index < count; ++index) {
        VkComputePipelineCreateInfo info = infos[index];
        if ((info.flags & VK_PIPELINE_CREATE_DERIVATIVE_BIT) && info.basePipelineIndex >= 0) {
            info.basePipelineHandle = created[info.basePipelineIndex];
            info.basePipelineIndex = -1;
        }
        const VkResult result = compileOne(handle, cache, info, allocator, created[index]);
        if (result == VK_SUCCESS) continue;
        if (worst >= VK_SUCCESS) worst = result;
        if (info.flags & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT) break;
    }
    return worst;
}

VKAPI_ATTR void VKAPI_CALL hooks::DestroyPipeline(VkDevice handle, VkPipeline pipeline,
                                                  const VkAllocationCallbacks* allocator) {
    Device& device = deviceOf(handle);
    device.pipelines.take(idOf(pipeline));
    device.next.DestroyPipeline(handle, pipeline, allocator);
}
