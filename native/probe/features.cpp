#include "gpu.h"

namespace {

// Every feature structure is a header and a row of booleans. Describing them as data lets the
// probe ask for extensions that are newer than the headers it is compiled with.
struct FeatureRow {
    uint32_t type;
    void* next;
    VkBool32 values[16];
};

struct FeatureGroup {
    const char* extension;
    uint32_t coreVersion;
    uint32_t structureType;
    std::vector<const char*> names;
};

// clang-format off
const FeatureGroup featureGroups[] = {
    {"VK_KHR_16bit_storage", VK_API_VERSION_1_1, 1000083000,
     {"storageBuffer16BitAccess", "uniformAndStorageBuffer16BitAccess"}},
    {"VK_KHR_8bit_storage", VK_API_VERSION_1_2, 1000177000,
     {"storageBuffer8BitAccess", "uniformAndStorageBuffer8BitAccess"}},
    {"VK_KHR_shader_float16_int8", VK_API_VERSION_1_2, 1000082000,
     {"shaderFloat16", "shaderInt8"}},
    {"VK_KHR_shader_subgroup_extended_types", VK_API_VERSION_1_2, 1000175000,
     {"shaderSubgroupExtendedTypes"}},
    {"VK_KHR_buffer_device_address", VK_API_VERSION_1_2, 1000257000,
     {"bufferDeviceAddress"}},
    {"VK_KHR_vulkan_memory_model", VK_API_VERSION_1_2, 1000211000,
     {"vulkanMemoryModel"}},
    {"VK_EXT_subgroup_size_control", VK_API_VERSION_1_3, 1000225002,
     {"subgroupSizeControl", "computeFullSubgroups"}},
    {"VK_KHR_shader_integer_dot_product", VK_API_VERSION_1_3, 1000280000,
     {"shaderIntegerDotProduct"}},
    {"VK_KHR_maintenance4", VK_API_VERSION_1_3, 1000413000,
     {"maintenance4"}},
    {"VK_EXT_pipeline_robustness", notInCore, 1000068001,
     {"pipelineRobustness"}},
    {"VK_KHR_cooperative_matrix", notInCore, 1000506000,
     {"cooperativeMatrix", "cooperativeMatrixRobustBufferAccess"}},
    {"VK_EXT_cooperative_matrix_maintenance1", notInCore, 1000659000,
     {"cooperativeMatrixProperties2", nullptr, nullptr, nullptr, "cooperativeMatrixGetCoordinate"}},
    {"VK_NV_cooperative_matrix2", notInCore, 1000593000,
     {"cooperativeMatrixWorkgroupScope", "cooperativeMatrixFlexibleDimensions",
      "cooperativeMatrixReductions", "cooperativeMatrixConversions",
      "cooperativeMatrixPerElementOperations", "cooperativeMatrixTensorAddressing",
      "cooperativeMatrixBlockLoads"}},
    {"VK_NV_cooperative_matrix_decode_vector", notInCore, 1000689000,
     {"cooperativeMatrixDecodeVector"}},
    {"VK_KHR_shader_bfloat16", notInCore, 1000141000,
     {"shaderBFloat16Type", "shaderBFloat16DotProduct", "shaderBFloat16CooperativeMatrix"}},
    {"VK_EXT_shader_float8", notInCore, 1000567000,
     {"shaderFloat8", "shaderFloat8CooperativeMatrix"}},
    {"VK_EXT_shader_ocp_microscaling_types", notInCore, 1000672000,
     {"shaderFloat4"}},
    {"VK_VALVE_shader_mixed_float_dot_product", notInCore, 1000673000,
     {"shaderMixedFloatDotProductFloat16AccFloat32"}},
};
// clang-format on

void writeGroup(Json& json, const Gpu& gpu, const FeatureGroup& group) {
    FeatureRow row{group.structureType, nullptr, {}};
    if (gpu.supports(group.coreVersion, group.extension)) {
        VkPhysicalDeviceFeatures2 chain{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &row, {}};
        vkGetPhysicalDeviceFeatures2(gpu.handle, &chain);
    }
    for (size_t index = 0; index < group.names.size(); ++index) {
        // A member has no name here when another extension's member has the same one.
        if (group.names[index]) json.flag(group.names[index], row.values[index]);
    }
}

} // namespace

void writeFeatures(Json& json, const Gpu& gpu) {
    json.beginObject("features");

    VkPhysicalDeviceFeatures core{};
    vkGetPhysicalDeviceFeatures(gpu.handle, &core);
    json.flag("robustBufferAccess", core.robustBufferAccess);
    json.flag("shaderFloat64", core.shaderFloat64);
    json.flag("shaderInt64", core.shaderInt64);
    json.flag("shaderInt16", core.shaderInt16);

    for (const FeatureGroup& group : featureGroups) writeGroup(json, gpu, group);

    const auto dot = gpu.query<VkPhysicalDeviceShaderIntegerDotProductProperties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_INTEGER_DOT_PRODUCT_PROPERTIES, VK_API_VERSION_1_3,
        "VK_KHR_shader_integer_dot_product");
    json.flag("integerDotProduct4x8BitPackedSignedAccelerated",
              dot.integerDotProduct4x8BitPackedSignedAccelerated);

    const auto floats = gpu.query<VkPhysicalDeviceFloatControlsProperties>(
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FLOAT_CONTROLS_PROPERTIES, VK_API_VERSION_1_2,
        "VK_KHR_shader_float_controls");
    json.flag("shaderRoundingModeRTEFloat16", floats.shaderRoundingModeRTEFloat16);
    json.flag("shaderDenormPreserveFloat16", floats.shaderDenormPreserveFloat16);

    json.end();
}
