#pragma once

#include "harness/dry/recipe.h"
#include "harness/hash.h"
#include "layer/spirv/shader.h"

#include <map>
#include <memory>
#include <set>
#include <vector>

#include <vulkan/vulkan.h>

// The objects of a dry pass, which no driver knows. Each one's handle is its address.

struct DryShader {
    Shader shader;
    Hash content;
};

struct DryPipeline {
    std::shared_ptr<const DryShader> code;
    Constants constants;
    PipelineRecipe recipe;
    // The same in any process, for the same code, constants and flags.
    Hash key;
    // ggml's own, such as `soft_max_f32_wg512`. It gives one only under GGML_VK_DEBUG_MARKERS.
    std::string name;
    // Why it does not fit the device, or empty.
    std::string objection;
    // Of one workgroup. Zero if its shader does not say.
    uint64_t invocations = 0;
};

struct DryBuffer {
    // It is marked, so that it can be told in push constants, and leaves room for any offset.
    VkDeviceAddress address = 0;
    VkDeviceSize bytes = 0;
    VkBufferUsageFlags usage = 0;
    uint32_t memoryType = 0;
};

// All that one thread asks of the GPU while this exists.
class Trace {
public:
    Trace();
    ~Trace();
    Trace(const Trace&) = delete;
    Trace& operator=(const Trace&) = delete;

    // This thread's. Outside any, it is one that nobody reads.
    static Trace& current();

    template <typename... Numbers> void add(std::string_view call, Numbers... numbers) {
        hash.addText(call).add(numbers...);
    }

    // Handles and addresses differ in every process, so objects are numbered as they turn up.
    uint64_t ordinalOf(uint64_t handle);
    uint64_t describe(const DryBuffer& buffer);

    // Two traces are equal if either of these is. The first leaves out what looks like a leftover
    // in the push constants, and a real value can look like one by chance.
    std::string digits() const { return Hash(hash).add(constants.value).digits(); }
    std::string exactDigits() const { return Hash(hash).add(exactConstants.value).digits(); }

    Hash hash;
    Hash constants;
    Hash exactConstants;
    // Those that were dispatched, each once.
    std::vector<const DryPipeline*> pipelines;
    // Dispatches of at least one workgroup, fills, and copies from one tensor to another.
    uint64_t commands = 0;
    // Those of its largest dispatch.
    uint64_t invocations = 0;
    // Dispatches of no workgroup.
    uint64_t emptyDispatches = 0;
    // What the dispatches ask beyond the device's limits, as clauses that begin with a pipeline.
    std::set<std::string> objections;
    // A command was recorded that the harness can't read, so equal hashes prove nothing.
    bool isOpaque = false;

private:
    Trace* outer;
    std::map<uint64_t, uint64_t> ordinals;
};

// From now on the process gives the driver no work, memory or pipelines, and only traces them.
// Call it before the device is opened.
void beginDryPass();

// Reports each of these pipelines that no call has reported yet, and gives the numbers of all.
std::vector<uint64_t> reportPipelines(const std::vector<const DryPipeline*>& pipelines);
std::vector<const DryPipeline*> reportedPipelines();
