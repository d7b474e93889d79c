#include "harness/model/node-check.h"

#include "harness/runner/elements.h"

static std::vector<char> download(const Tensor& tensor) {
    std::vector<char> bytes(ggml().nbytes(&tensor));
    ggml().backend_tensor_get(&tensor, bytes.data(), 0, bytes.size());
    return bytes;
}

NodeCheck::NodeCheck(Backend* cpu, const Tensor& ofNode, double tolerance) : node(ofNode) {
    // The node's own memory is copied too, since some ops write only a part of it.
    Tensor* twin = copyToHost(node);
    for (Tensor*& source : twin->sources) {
        if (source) source = copyToHost(*source);
    }
    ggml().backend_graph_compute(cpu, ScratchGraph(1).of({twin}));

    const std::string_view op = ggml().op_name(node.op);
    Tensor* keys = op == "ARGSORT" || op == "TOP_K" || op == "ARGMAX" ? twin->sources[0] : nullptr;
    expectation.emplace(Check{twin, tolerance, 0, keys, op == "TOP_K"},
                        keys ? floatsOf(*keys, keys->data) : std::vector<float>(), twin->data);
}

Tensor* NodeCheck::copyToHost(const Tensor& tensor) {
    HostTensor& copy = copies.emplace_back(HostTensor{tensor, download(tensor)});
    copy.tensor.data = copy.memory.data();
    copy.tensor.buffer = nullptr;
    copy.tensor.extra = nullptr;
    return &copy.tensor;
}

bool NodeCheck::isRight() const {
    return expectation->severityOf(download(node).data()) <= 1;
}

void NodeCheck::explain(Json& json) const {
    expectation->explain(json, download(node).data());
}
