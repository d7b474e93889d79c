// Gives the driver chosen pipelines of a dry pass, exactly as ggml would have made them.

#include "harness/commands/commands.h"
#include "harness/dry/hooks.h"
#include "harness/program/program.h"
#include "harness/report.h"
#include "layer/spirv/needs.h"
#include "layer/text.h"

#include <algorithm>
#include <atomic>
#include <ctime>

namespace {

// Other programs on the host don't lengthen this time.
uint64_t threadMicroseconds() {
    timespec time{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return static_cast<uint64_t>(time.tv_sec * 1'000'000 + time.tv_nsec / 1000);
}

VkResult createInDriver(const DryPipeline& dryOne, VkShaderModule module, VkPipeline& created) {
    const PipelineRecipe& recipe = dryOne.recipe;
    StructureChain ofPipeline = recipe.pipelineChain;
    StructureChain ofStage = recipe.stageChain;
    const VkSpecializationInfo constants{static_cast<uint32_t>(recipe.entries.size()),
                                         recipe.entries.data(), recipe.data.size(),
                                         recipe.data.data()};
    VkComputePipelineCreateInfo info = recipe.info;
    info.pNext = linked(ofPipeline);
    info.stage.pNext = linked(ofStage);
    info.stage.module = module;
    info.stage.pName = recipe.entryPoint.c_str();
    info.stage.pSpecializationInfo = &constants;
    return VKLAB_DRIVERS(recipe.device, vkCreateComputePipelines)(recipe.device, nullptr, 1, &info,
                                                                  nullptr, &created);
}

// A driver has them only if ggml turned on VK_KHR_pipeline_executable_properties.
void addStatistics(Report& report, VkDevice device, VkPipeline pipeline) {
    const auto read = VKLAB_DRIVERS(device, vkGetPipelineExecutableStatisticsKHR);
    const VkPipelineExecutableInfoKHR executable{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR,
                                                 nullptr, pipeline, 0};
    uint32_t count = 0;
    if (!read || read(device, &executable, &count, nullptr) != VK_SUCCESS) return;
    VkPipelineExecutableStatisticKHR empty{};
    empty.sType = VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR;
    std::vector<VkPipelineExecutableStatisticKHR> statistics(count, empty);
    read(device, &executable, &count, statistics.data());
    report.beginObject("statistics");
    for (const VkPipelineExecutableStatisticKHR& it : statistics) {
        if (it.format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR)
            report.number(it.name, it.value.u64);
        if (it.format == VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR)
            report.integer(it.name, it.value.i64);
    }
    report.end();
}

void compile(const DryPipeline& pipeline) {
    const std::string key = pipeline.key.digits();
    Report("start").text("key", key);
    VkDevice device = pipeline.recipe.device;
    const std::vector<uint32_t>& words = pipeline.code->shader.words;
    const VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                        words.size() * sizeof(uint32_t), words.data()};
    VkShaderModule module = nullptr;
    VkPipeline created = nullptr;
    const uint64_t began = threadMicroseconds();
    VkResult result = VKLAB_DRIVERS(device, vkCreateShaderModule)(device, &code, nullptr, &module);
    if (result == VK_SUCCESS) result = createInDriver(pipeline, module, created);

    Report report("compiled");
    report.text("key", key);
    report.integer("result", result);
    report.number("microseconds", threadMicroseconds() - began);
    report.number("sharedBytes", needsOf(pipeline.code->shader, pipeline.constants).sharedBytes);
    if (result == VK_SUCCESS) addStatistics(report, device, created);
    VKLAB_DRIVERS(device, vkDestroyPipeline)(device, created, nullptr);
    VKLAB_DRIVERS(device, vkDestroyShaderModule)(device, module, nullptr);
}

} // namespace

void compilePipelines(const Script& script) {
    traceCases(script);
    std::map<std::string, const DryPipeline*> traced;
    for (const DryPipeline* pipeline : reportedPipelines())
        traced.emplace(pipeline->key.digits(), pipeline);
    std::vector<const DryPipeline*> chosen;
    for (const std::string& key : split(script.word("pipelines"), ',')) {
        if (const auto found = traced.find(key); found != traced.end())
            chosen.push_back(found->second);
    }
    // The largest go first, so that no core is left with a long one at the end.
    std::stable_sort(chosen.begin(), chosen.end(), [](const auto* first, const auto* second) {
        return first->code->shader.words.size() > second->code->shader.words.size();
    });
    std::atomic<size_t> next{0};
    onThreads(script.number("compilers"), [&] {
        for (size_t index = next++; index < chosen.size(); index = next++) compile(*chosen[index]);
    });
}
