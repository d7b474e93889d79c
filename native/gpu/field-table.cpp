// core/twins/structures.ts lists the same names, and a test holds the two together.

#include "gpu/fields.h"

#include <vulkan/vulkan_core.h>

namespace {

// Every feature structure is a header and a row of booleans. Describing them as data reaches
// extensions that are newer than the headers that this is compiled with.
struct FeatureRow {
    const char* extension;
    uint32_t coreVersion;
    uint32_t type;
    // A member has no name here when another extension's member has the same one.
    std::vector<const char*> names;
    // Of the first member. The others follow it in the same order.
    Alias alias = {};
};

// clang-format off
#define ALIAS(major, minor, KIND, Kind, member) \
    Alias{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_##major##_##minor##_##KIND, \
          offsetof(VkPhysicalDeviceVulkan##major##minor##Kind, member)}
#define FEATURE_IN(minor, member) ALIAS(1, minor, FEATURES, Features, member)
#define PROPERTY_IN(minor, member) ALIAS(1, minor, PROPERTIES, Properties, member)

std::vector<FeatureRow> featureRows() {
    return {
    {"VK_KHR_16bit_storage", VK_API_VERSION_1_1, 1000083000,
     {"storageBuffer16BitAccess", "uniformAndStorageBuffer16BitAccess"},
     FEATURE_IN(1, storageBuffer16BitAccess)},
    {"VK_KHR_8bit_storage", VK_API_VERSION_1_2, 1000177000,
     {"storageBuffer8BitAccess", "uniformAndStorageBuffer8BitAccess"},
     FEATURE_IN(2, storageBuffer8BitAccess)},
    {"VK_KHR_shader_float16_int8", VK_API_VERSION_1_2, 1000082000,
     {"shaderFloat16", "shaderInt8"}, FEATURE_IN(2, shaderFloat16)},
    {"VK_KHR_shader_subgroup_extended_types", VK_API_VERSION_1_2, 1000175000,
     {"shaderSubgroupExtendedTypes"}, FEATURE_IN(2, shaderSubgroupExtendedTypes)},
    {"VK_KHR_buffer_device_address", VK_API_VERSION_1_2, 1000257000,
     {"bufferDeviceAddress"}, FEATURE_IN(2, bufferDeviceAddress)},
    {"VK_KHR_vulkan_memory_model", VK_API_VERSION_1_2, 1000211000,
     {"vulkanMemoryModel"}, FEATURE_IN(2, vulkanMemoryModel)},
    {"VK_EXT_subgroup_size_control", VK_API_VERSION_1_3, 1000225002,
     {"subgroupSizeControl", "computeFullSubgroups"}, FEATURE_IN(3, subgroupSizeControl)},
    {"VK_KHR_shader_integer_dot_product", VK_API_VERSION_1_3, 1000280000,
     {"shaderIntegerDotProduct"}, FEATURE_IN(3, shaderIntegerDotProduct)},
    {"VK_KHR_maintenance4", VK_API_VERSION_1_3, 1000413000,
     {"maintenance4"}, FEATURE_IN(3, maintenance4)},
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
}

#define PROPERTIES(TYPE, minor, extension) \
    Structure{Structure::Kind::properties, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##TYPE, \
              VK_API_VERSION_1_##minor, extension}

constexpr Structure coreFeatures{Structure::Kind::features,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, VK_API_VERSION_1_0, ""};
constexpr Structure coreLimits = PROPERTIES(PROPERTIES_2, 0, "");
constexpr Structure subgroup = PROPERTIES(SUBGROUP_PROPERTIES, 1, "");
constexpr Structure maintenance3 = PROPERTIES(MAINTENANCE_3_PROPERTIES, 1, "");
constexpr Structure maintenance4 = PROPERTIES(MAINTENANCE_4_PROPERTIES, 3, "VK_KHR_maintenance4");
constexpr Structure floatControls =
    PROPERTIES(FLOAT_CONTROLS_PROPERTIES, 2, "VK_KHR_shader_float_controls");
constexpr Structure sizeControl =
    PROPERTIES(SUBGROUP_SIZE_CONTROL_PROPERTIES, 3, "VK_EXT_subgroup_size_control");
constexpr Structure dotProduct =
    PROPERTIES(SHADER_INTEGER_DOT_PRODUCT_PROPERTIES, 3, "VK_KHR_shader_integer_dot_product");

#define FEATURE(member) \
    Field{#member, Rule::flag, coreFeatures, \
          offsetof(VkPhysicalDeviceFeatures2, features.member), sizeof(VkBool32), {}}
#define LIMIT(rule, member) \
    Field{#member, Rule::rule, coreLimits, \
          offsetof(VkPhysicalDeviceProperties2, properties.limits.member), \
          sizeof(VkPhysicalDeviceLimits::member), {}}
#define PROPERTY(rule, structure, Type, minor, member) \
    Field{#member, Rule::rule, structure, offsetof(VkPhysicalDevice##Type##Properties, member), \
          sizeof(VkPhysicalDevice##Type##Properties::member), PROPERTY_IN(minor, member)}

std::vector<Field> typedFields() {
    return {
    LIMIT(most, maxComputeSharedMemorySize),
    LIMIT(most, maxComputeWorkGroupInvocations),
    LIMIT(most, maxComputeWorkGroupCount),
    LIMIT(most, maxComputeWorkGroupSize),
    LIMIT(most, maxStorageBufferRange),
    LIMIT(most, maxUniformBufferRange),
    LIMIT(most, maxPushConstantsSize),
    LIMIT(most, maxMemoryAllocationCount),
    LIMIT(most, maxBoundDescriptorSets),
    LIMIT(most, maxPerStageDescriptorStorageBuffers),
    LIMIT(most, maxDescriptorSetStorageBuffers),
    // This one is a promise of the driver's, and the next two are its demands.
    LIMIT(most, minMemoryMapAlignment),
    LIMIT(alignment, minStorageBufferOffsetAlignment),
    LIMIT(alignment, nonCoherentAtomSize),
    PROPERTY(most, maintenance3, Maintenance3, 1, maxMemoryAllocationSize),
    PROPERTY(most, maintenance4, Maintenance4, 3, maxBufferSize),
    PROPERTY(fixed, subgroup, Subgroup, 1, subgroupSize),
    PROPERTY(fixed, sizeControl, SubgroupSizeControl, 3, minSubgroupSize),
    PROPERTY(fixed, sizeControl, SubgroupSizeControl, 3, maxSubgroupSize),
    PROPERTY(most, sizeControl, SubgroupSizeControl, 3, maxComputeWorkgroupSubgroups),
    Field{"subgroupSupportedOperations", Rule::mask, subgroup,
          offsetof(VkPhysicalDeviceSubgroupProperties, supportedOperations), sizeof(VkFlags),
          PROPERTY_IN(1, subgroupSupportedOperations)},
    PROPERTY(flag, floatControls, FloatControls, 2, shaderRoundingModeRTEFloat16),
    PROPERTY(flag, floatControls, FloatControls, 2, shaderDenormPreserveFloat16),
    PROPERTY(flag, dotProduct, ShaderIntegerDotProduct, 3,
             integerDotProduct4x8BitPackedSignedAccelerated),
    PROPERTY(flag, dotProduct, ShaderIntegerDotProduct, 3,
             integerDotProduct4x8BitPackedMixedSignednessAccelerated),
    FEATURE(robustBufferAccess),
    FEATURE(shaderFloat64),
    FEATURE(shaderInt64),
    FEATURE(shaderInt16),
    };
}
// clang-format on

std::vector<Field> allFields() {
    std::vector<Field> all = typedFields();
    for (const FeatureRow& row : featureRows()) {
        const Structure structure{Structure::Kind::features, row.type, row.coreVersion,
                                  row.extension};
        for (size_t index = 0; index < row.names.size(); ++index) {
            if (!row.names[index]) continue;
            const size_t step = index * sizeof(VkBool32);
            const Alias alias{row.alias.type, row.alias.offset + step};
            all.push_back({row.names[index], Rule::flag, structure,
                           sizeof(VkBaseOutStructure) + step, sizeof(VkBool32), alias});
        }
    }
    return all;
}

} // namespace

const std::vector<Field>& fields() {
    // Never freed, since a program may still call Vulkan while its statics are destroyed.
    static const auto* const all = new std::vector<Field>(allFields());
    return *all;
}
