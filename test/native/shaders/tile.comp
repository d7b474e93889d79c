#version 450

// Sized as ggml's shaders are: by expressions over specialisation constants.
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint ROWS = 1;
layout(constant_id = 2) const bool PADDED = false;

struct Cell {
    vec2 pair;
    uint counts[2];
};
shared Cell tile[ROWS * (gl_WorkGroupSize.x + (PADDED ? 1 : 0))];
shared float sums[(ROWS << 2) / 2];

void main() {
    tile[gl_LocalInvocationID.x].pair = vec2(sums[0]);
}
