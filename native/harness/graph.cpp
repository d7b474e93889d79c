#include "harness/graph.h"

std::vector<Tensor*> nodesOf(Graph* graph) {
    std::vector<Tensor*> nodes(static_cast<size_t>(ggml().graph_n_nodes(graph)));
    int index = 0;
    for (Tensor*& node : nodes) node = ggml().graph_node(graph, index++);
    return nodes;
}

ScratchGraph::ScratchGraph(size_t capacity)
    : context(ggml().init({ggml().graph_overhead_custom(capacity, false), nullptr, true})),
      graph(ggml().new_graph_custom(context.get(), capacity, false)) {}

Graph* ScratchGraph::of(const std::vector<Tensor*>& nodes) {
    ggml().graph_clear(graph);
    for (Tensor* node : nodes) ggml().graph_add_node(graph, node);
    return graph;
}
