#version 450
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#extension GL_KHR_shader_subgroup_ballot : require

layout(local_size_x = 4, local_size_y = 2, local_size_z = 8) in;
layout(push_constant) uniform Parameters {
    layout(offset = 96) vec4 scale;
};
shared float16_t value;

void main() {
    value = float16_t(subgroupBroadcastFirst(scale.x));
}
