/** What a member holds. An alignment is a power of two, and a triple has one number per axis. */
export type MemberShape = 'flag' | 'number' | 'alignment' | 'triple' | 'operations';

/** A limit or feature that the probe reports and the layer can impose. */
export interface VulkanMember {
  /** As a twin and the probe call it. */
  name: string;
  shape: MemberShape;
  /** Where a profile holds it, such as `features`, a structure's name, and the member's. */
  path: string[];
}

function members(path: string[], shape: MemberShape, ...names: string[]): VulkanMember[] {
  return names.map((name) => ({ name, shape, path: [...path, name] }));
}

function features(structure: string, ...names: string[]): VulkanMember[] {
  return members(['features', `VkPhysicalDevice${structure}`], 'flag', ...names);
}

function properties(structure: string, shape: MemberShape, ...names: string[]): VulkanMember[] {
  return members(['properties', `VkPhysicalDevice${structure}Properties`], shape, ...names);
}

function limits(shape: MemberShape, ...names: string[]): VulkanMember[] {
  return members(['properties', 'VkPhysicalDeviceProperties', 'limits'], shape, ...names);
}

/** native/gpu/field-table.cpp lists the same names, and a test holds the two together. */
export const MEMBERS: VulkanMember[] = [
  ...limits(
    'number',
    'maxComputeSharedMemorySize',
    'maxComputeWorkGroupInvocations',
    'maxStorageBufferRange',
    'maxUniformBufferRange',
    'maxPushConstantsSize',
    'maxMemoryAllocationCount',
    'maxBoundDescriptorSets',
    'maxPerStageDescriptorStorageBuffers',
    'maxDescriptorSetStorageBuffers',
  ),
  ...limits('triple', 'maxComputeWorkGroupCount', 'maxComputeWorkGroupSize'),
  ...limits(
    'alignment',
    'minMemoryMapAlignment',
    'minStorageBufferOffsetAlignment',
    'nonCoherentAtomSize',
  ),
  ...properties('Maintenance3', 'number', 'maxMemoryAllocationSize'),
  ...properties('Maintenance4', 'number', 'maxBufferSize'),
  ...properties('Subgroup', 'number', 'subgroupSize'),
  {
    name: 'subgroupSupportedOperations',
    shape: 'operations',
    path: ['properties', 'VkPhysicalDeviceSubgroupProperties', 'supportedOperations'],
  },
  ...properties(
    'SubgroupSizeControl',
    'number',
    'minSubgroupSize',
    'maxSubgroupSize',
    'maxComputeWorkgroupSubgroups',
  ),
  ...properties(
    'FloatControls',
    'flag',
    'shaderRoundingModeRTEFloat16',
    'shaderDenormPreserveFloat16',
  ),
  ...properties(
    'ShaderIntegerDotProduct',
    'flag',
    'integerDotProduct4x8BitPackedSignedAccelerated',
    'integerDotProduct4x8BitPackedMixedSignednessAccelerated',
  ),
  ...features('Features', 'robustBufferAccess', 'shaderFloat64', 'shaderInt64', 'shaderInt16'),
  ...features(
    '16BitStorageFeatures',
    'storageBuffer16BitAccess',
    'uniformAndStorageBuffer16BitAccess',
  ),
  ...features(
    '8BitStorageFeatures',
    'storageBuffer8BitAccess',
    'uniformAndStorageBuffer8BitAccess',
  ),
  ...features('ShaderFloat16Int8Features', 'shaderFloat16', 'shaderInt8'),
  ...features('ShaderSubgroupExtendedTypesFeatures', 'shaderSubgroupExtendedTypes'),
  ...features('BufferDeviceAddressFeatures', 'bufferDeviceAddress'),
  ...features('VulkanMemoryModelFeatures', 'vulkanMemoryModel'),
  ...features('SubgroupSizeControlFeatures', 'subgroupSizeControl', 'computeFullSubgroups'),
  ...features('ShaderIntegerDotProductFeatures', 'shaderIntegerDotProduct'),
  ...features('Maintenance4Features', 'maintenance4'),
  ...features('PipelineRobustnessFeaturesEXT', 'pipelineRobustness'),
  ...features(
    'CooperativeMatrixFeaturesKHR',
    'cooperativeMatrix',
    'cooperativeMatrixRobustBufferAccess',
  ),
  ...features(
    'CooperativeMatrixMaintenance1FeaturesEXT',
    'cooperativeMatrixProperties2',
    'cooperativeMatrixGetCoordinate',
  ),
  ...features(
    'CooperativeMatrix2FeaturesNV',
    'cooperativeMatrixWorkgroupScope',
    'cooperativeMatrixFlexibleDimensions',
    'cooperativeMatrixReductions',
    'cooperativeMatrixConversions',
    'cooperativeMatrixPerElementOperations',
    'cooperativeMatrixTensorAddressing',
    'cooperativeMatrixBlockLoads',
  ),
  ...features('CooperativeMatrixDecodeVectorFeaturesNV', 'cooperativeMatrixDecodeVector'),
  ...features(
    'ShaderBfloat16FeaturesKHR',
    'shaderBFloat16Type',
    'shaderBFloat16DotProduct',
    'shaderBFloat16CooperativeMatrix',
  ),
  ...features('ShaderFloat8FeaturesEXT', 'shaderFloat8', 'shaderFloat8CooperativeMatrix'),
  ...features('ShaderOCPMicroscalingTypesFeaturesEXT', 'shaderFloat4'),
  ...features(
    'ShaderMixedFloatDotProductFeaturesVALVE',
    'shaderMixedFloatDotProductFloat16AccFloat32',
  ),
];

const BY_NAME = new Map(
  MEMBERS.flatMap((member) =>
    [member.name, ...member.path.slice(-1)].map((name) => [name.toLowerCase(), member] as const),
  ),
);

/** Vulkan repeats a member in several structures, so it is known by its name alone. */
export function memberNamed(name: string): VulkanMember | undefined {
  return BY_NAME.get(name.trim().toLowerCase());
}

/** `VkSubgroupFeatureFlagBits`, from the lowest bit up. */
export const SUBGROUP_OPERATIONS = [
  'VK_SUBGROUP_FEATURE_BASIC_BIT',
  'VK_SUBGROUP_FEATURE_VOTE_BIT',
  'VK_SUBGROUP_FEATURE_ARITHMETIC_BIT',
  'VK_SUBGROUP_FEATURE_BALLOT_BIT',
  'VK_SUBGROUP_FEATURE_SHUFFLE_BIT',
  'VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT',
  'VK_SUBGROUP_FEATURE_CLUSTERED_BIT',
  'VK_SUBGROUP_FEATURE_QUAD_BIT',
  'VK_SUBGROUP_FEATURE_PARTITIONED_BIT_NV',
  'VK_SUBGROUP_FEATURE_ROTATE_BIT',
  'VK_SUBGROUP_FEATURE_ROTATE_CLUSTERED_BIT',
];
