// Preloaded into llama.cpp's released binaries, to make the GPU get a model
// wrong in the way that FAULT names.

#include "original.h"

#include "ggml-backend.h"

#include <algorithm>
#include <cstdlib>
#include <string>

static const std::string fault = FAULT;

// Its place among the graph's nodes, if the GPU computes it.
static ggml_tensor **find(ggml_cgraph *graph, const std::string &name) {
  ggml_tensor **end = ggml_graph_nodes(graph) + ggml_graph_n_nodes(graph);
  ggml_tensor **place =
      std::find_if(ggml_graph_nodes(graph), end, [&](const ggml_tensor *node) {
        return node->name == name && node->buffer &&
               !ggml_backend_buffer_is_host(node->buffer);
      });
  return place == end ? nullptr : place;
}

ggml_status ggml_backend_graph_compute_async(ggml_backend_t backend,
                                             ggml_cgraph *graph) {
  if (ggml_tensor **glu = find(graph, "ffn_swiglu-1"); glu && fault == "node") {
    (*glu)->op_params[0] = GGML_GLU_OP_SWIGLU_OAI;
    const ggml_status status =
        ORIGINAL(ggml_backend_graph_compute_async)(backend, graph);
    (*glu)->op_params[0] = GGML_GLU_OP_SWIGLU;
    return status;
  }
  ggml_tensor **product = find(graph, "ffn_norm-1");
  const bool isFused = product && product != ggml_graph_nodes(graph) &&
                       !std::getenv("GGML_VK_DISABLE_FUSION");
  // The norm's epsilon becomes 1000.
  if (isFused && fault == "fusion")
    (*product)->src[0]->op_params[0] = 0x447a0000;
  return ORIGINAL(ggml_backend_graph_compute_async)(backend, graph);
}

bool ggml_backend_sched_alloc_graph(ggml_backend_sched_t scheduler,
                                    ggml_cgraph *graph) {
  const bool isAllocated =
      ORIGINAL(ggml_backend_sched_alloc_graph)(scheduler, graph);
  ggml_tensor **glu = find(graph, "ffn_swiglu-1");
  if (glu && fault == "order")
    std::iter_swap(glu - 1, glu);
  return isAllocated;
}
