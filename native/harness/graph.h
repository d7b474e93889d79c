#pragma once

#include "harness/ggml.h"

#include <memory>
#include <vector>

std::vector<Tensor*> nodesOf(Graph* graph);

// A graph of nodes that are already built and allocated, which can be filled again and again.
class ScratchGraph {
public:
    explicit ScratchGraph(size_t capacity);

    Graph* of(const std::vector<Tensor*>& nodes);

private:
    std::unique_ptr<Context, GgmlDeleter> context;
    Graph* graph;
};
