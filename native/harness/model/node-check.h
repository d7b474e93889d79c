#pragma once

#include "harness/graph.h"
#include "harness/graphs/oracle.h"

#include <deque>
#include <optional>

// What the CPU makes of one node of a running model. It is given what the GPU holds of the node's
// sources, so no earlier node's error counts against this one.
class NodeCheck {
public:
    // Make it before the GPU computes the node, which may overwrite a source.
    NodeCheck(Backend* cpu, const Tensor& ofNode, double tolerance);

    // These two are for when the GPU has computed it.
    bool isRight() const;
    void explain(Json& json) const;

private:
    struct HostTensor {
        Tensor tensor;
        std::vector<char> memory;
    };
    Tensor* copyToHost(const Tensor& tensor);

    const Tensor& node;
    std::deque<HostTensor> copies;
    std::optional<Expectation> expectation;
};
