// The parts of a reproducer that are the same for every graph. `fill` and `shuffle` make the values
// that native/harness/graphs/values.cpp makes.

export const BEFORE_GRAPH = `#include <ggml.h>
#include <ggml-alloc.h>
#include <ggml-backend.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct ggml_tensor tensor;
static char *base, *image; // the backend's buffer, and a copy of it on the host
static uint64_t seed;

static uint64_t hash(uint64_t s, uint64_t i) {
    uint64_t v = s * 0x9e3779b97f4a7c15 + i;
    v = (v ^ v >> 30) * 0xbf58476d1ce4e5b9;
    v = (v ^ v >> 27) * 0x94d049bb133111eb;
    return v ^ v >> 31;
}
static float unit(uint64_t s, uint64_t i) { return (float) (hash(s, i) >> 40) / (1 << 24); }

static char *at(const tensor *t, int64_t i) {
    char *p = image + ((char *) t->data - base);
    for (int d = 0; d < 4; i /= t->ne[d++]) p += i % t->ne[d] / (d ? 1 : ggml_blck_size(t->type)) * t->nb[d];
    return p;
}
static void put(tensor *t, int64_t i, float v) {
    int64_t whole = (int64_t) floorf(v);
    if (t->type >= GGML_TYPE_I8 && t->type <= GGML_TYPE_I64) memcpy(at(t, i), &whole, ggml_type_size(t->type));
    else ggml_quantize_chunk(t->type, &v, at(t, i), 0, 1, 1, NULL);
}
static float get(const tensor *t, int64_t i) {
    float block[256];
    if (t->type == GGML_TYPE_F32) return *(float *) at(t, i);
    if (t->type == GGML_TYPE_I8) return *(int8_t *) at(t, i);
    if (t->type == GGML_TYPE_I16) return *(int16_t *) at(t, i);
    if (t->type == GGML_TYPE_I32 || t->type == GGML_TYPE_I64) return *(int32_t *) at(t, i);
    ggml_get_type_traits(t->type)->to_float(at(t, i), block, ggml_blck_size(t->type));
    return block[i % ggml_blck_size(t->type)];
}

// Uniform values, rounded to a step and spread over decades. A share of the tiles becomes the hole.
void fill(tensor *t, float min, float max, float step, float decades, float holes, float hole, int tile) {
    const int64_t w = t->ne[0], n = ggml_blck_size(t->type);
    for (int64_t i = 0; i < ggml_nelements(t); i += n) {
        float v = min + (max - min) * unit(seed, i), block[256], ones[256];
        if (step > 0) v = roundf(v / step) * step + 0.0f;
        if (decades > 0) v *= powf(10, -decades * unit(seed + 1, i));
        if (n == 1) { put(t, i, unit(seed + 2, i / w / tile * w + i % w / tile) < holes ? hole : v); continue; }
        for (int64_t j = 0, k = hash(seed, i / n) % 251 * n; j < n; j++, k++) {
            block[j] = (2 * unit(1, k) - 1) * (0.1f + unit(2, k / 16));
            ones[j] = 1;
        }
        ggml_quantize_chunk(t->type, block, at(t, i), 0, 1, n, ones);
    }
    seed += 4;
}
// Whole numbers below a limit, none twice in a row, times a scale.
void shuffle(tensor *t, int below, float scale) {
    int *deck = malloc(below * sizeof *deck);
    for (int i = 0; i < below; i++) deck[i] = i;
    for (int64_t i = 0; i < ggml_nelements(t); i++) {
        int a = i % t->ne[0] % below, b = a + hash(seed, i) % (below - a), card = deck[b];
        deck[b] = deck[a];
        put(t, i, (deck[a] = card) * scale);
    }
    free(deck);
    seed += 4;
}

static char *before;
static float *expected[32];
static int on_gpu, checks, wrong;

// Computes the graph in one buffer, in which every byte that no input covers is the poison.
static tensor *allocate(struct ggml_context *ctx, ggml_backend_t backend, int poison) {
    ggml_backend_buffer_t buffer = ggml_backend_alloc_ctx_tensors(ctx, backend);
    tensor *all = ggml_new_tensor_1d(ctx, GGML_TYPE_I8, ggml_backend_buffer_get_size(buffer));
    ggml_backend_tensor_alloc(buffer, all, base = ggml_backend_buffer_get_base(buffer));
    image = memset(malloc(all->ne[0]), poison, all->ne[0]);
    return all;
}
static void compute(ggml_backend_t backend, struct ggml_cgraph *graph, tensor *all) {
    for (int i = 0; i < ggml_graph_n_nodes(graph); i++) GGML_ASSERT(ggml_backend_supports_op(backend, ggml_graph_node(graph, i)));
    before = memcpy(malloc(all->ne[0]), image, all->ne[0]);
    ggml_backend_tensor_set(all, image, 0, all->ne[0]);
    ggml_backend_graph_compute(backend, graph);
    ggml_backend_tensor_get(all, image, 0, all->ne[0]);
}
static void allow(const tensor *t) {
    for (int64_t i = 0; i < ggml_nelements(t); i += ggml_blck_size(t->type))
        memcpy(before + (at(t, i) - image), at(t, i), ggml_type_size(t->type));
}
static int ascending(const void *a, const void *b) { return (*(float *) a > *(float *) b) - (*(float *) a < *(float *) b); }

// With keys, the tensor holds indexes into their rows, and ties may go either way.
static void check(tensor *t, double nmse, double floor, tensor *keys, int unordered) {
    const int64_t n = ggml_nelements(t), w = keys ? n / ggml_nrows(keys) : 1;
    float *got = malloc(n * sizeof *got), *want = expected[checks];
    char *taken = calloc(keys ? ggml_nelements(keys) : 1, 1);
    for (int64_t i = 0; i < n; i++) {
        got[i] = get(t, i);
        if (!keys) continue;
        const int64_t k = i / w * keys->ne[0] + (int64_t) got[i];
        got[i] = got[i] >= 0 && got[i] < keys->ne[0] && !taken[k]++ ? get(keys, k) : NAN;
        if (unordered && i % w == w - 1) qsort(got + i + 1 - w, w, sizeof *got, ascending);
    }
    allow(t);
    expected[checks++] = got;
    if (!on_gpu) return;
    const double step = t->type == GGML_TYPE_F16 ? 0x1p-10 : t->type == GGML_TYPE_BF16 ? 0x1p-7 : 0;
    double squares = 0, errors = 0;
    for (int64_t i = 0; i < n; i++) squares += isfinite(want[i]) ? (double) want[i] * want[i] : 0;
    for (int64_t i = 0; i < n; i++) {
        if (got[i] == want[i] || isnan(want[i])) continue;
        const double error = fabs((double) got[i] - want[i]) - step * fabs(want[i]) - floor;
        if (error <= 0) continue;
        errors += error * error;
        if (!(error <= 4 * sqrt(nmse) * (sqrt(squares / n) + fabs(want[i]))) && wrong++ < 8)
            printf("%s[%lld] is %g, and the CPU has %g\\n", ggml_op_desc(t), (long long) i, got[i], want[i]);
    }
    if (!(errors <= nmse * squares)) wrong++, printf("NMSE %g > %g\\n", errors / squares, nmse);
}
static void check_other_memory(struct ggml_cgraph *graph, tensor *all) {
    for (int i = 0; i < ggml_graph_n_nodes(graph); i++) {
        tensor *t = ggml_graph_node(graph, i);
        if (t->op < GGML_OP_RESHAPE || t->op > GGML_OP_TRANSPOSE) allow(t);
    }
    if (on_gpu && memcmp(before, image, all->ne[0])) wrong++, puts("memory outside the results was written");
}
`;

export const AFTER_GRAPH = `int main(int argc, char **argv) {
    ggml_backend_load_all();
    ggml_backend_t gpu = ggml_backend_init_by_name(argc > 1 ? argv[1] : "Vulkan0", NULL);
    if (!gpu) return puts("no such device"), 2;
    run(ggml_backend_init_by_name("CPU", NULL));
    on_gpu = 1, checks = 0;
    run(gpu);
    puts(wrong ? "FAIL" : "OK");
    return wrong > 0;
}
`;
