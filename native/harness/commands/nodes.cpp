// Tells vklab what it needs to make graphs of ops that it has no generator for.

#include "harness/commands/commands.h"
#include "harness/dry/trace.h"
#include "harness/graph.h"
#include "harness/graphs/build.h"
#include "harness/program/program.h"
#include "harness/program/walk.h"
#include "harness/report.h"
#include "harness/runner/elements.h"
#include "harness/runner/mirror.h"
#include "layer/text.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace {

const Tensor* rootOf(const Tensor* tensor) {
    return tensor->viewSource ? tensor->viewSource : tensor;
}

bool isGivenInput(const Tensor* tensor) {
    while (tensor && isViewOp(*tensor)) tensor = tensor->sources[0];
    return !tensor || tensor->op == opNone;
}

void addShape(Json& json, const Tensor& tensor) {
    json.text("tensorType", ggml().type_name(tensor.type));
    json.numbers("ne", {std::begin(tensor.ne), std::end(tensor.ne)});
}

// The range that the program filled an input from, which is all that is known to be valid.
void addRange(Json& json, const Tensor& tensor, const char* data) {
    std::vector<float> values = floatsOf(tensor, data);
    values.erase(std::remove_if(values.begin(), values.end(),
                                [](float value) { return !std::isfinite(value); }),
                 values.end());
    if (values.empty()) values.push_back(0);
    const auto [min, max] = std::minmax_element(values.begin(), values.end());
    json.text("min", std::to_string(*min));
    json.text("max", std::to_string(*max));
    const size_t width = std::min(values.size(), static_cast<size_t>(tensor.ne[0]));
    json.flag("isDistinct", std::set<float>(values.data(), values.data() + width).size() == width);
}

class NodeLister : public CaseVisitor {
public:
    explicit NodeLister(const std::vector<std::string>& ops) : known(ops.begin(), ops.end()) {}

    void begin(size_t /*place*/) override { isWanted = false; }
    void finish(const std::string& /*printed*/) override { mirror.clear(); }

    Buffer* allocate(Context* context, Backend* backend) override {
        for (Tensor* it = ggml().get_first_tensor(context); it;
             it = ggml().get_next_tensor(context, it)) {
            isWanted |= isNew(*it);
        }
        Buffer* buffer = CaseVisitor::allocate(context, backend);
        if (buffer && isWanted) mirror.add(context);
        return buffer;
    }

    bool wantsInputs() const override { return isWanted; }

    void write(Tensor* tensor, const void* data, size_t offset, size_t bytes) override {
        if (mirror.has(*tensor)) std::memcpy(mirror.memoryOf(*tensor) + offset, data, bytes);
    }

    void read(const Tensor* /*tensor*/, void* data, size_t /*at*/, size_t bytes) override {
        std::memset(data, 0, bytes);
    }

    bool compare(const Comparison& it) override {
        for (const Tensor* node : nodesOf(it.graph)) {
            if (isNew(*node)) report(*node);
        }
        return true;
    }

private:
    bool isNew(const Tensor& node) const {
        return node.op != opNone && !isViewOp(node) && known.count(ggml().op_desc(&node)) == 0 &&
               std::all_of(std::begin(node.sources), std::end(node.sources), isGivenInput);
    }

    void report(const Tensor& node) {
        Report json("node");
        json.text("name", ggml().op_desc(&node));
        json.text("op", ggml().op_name(node.op));
        addShape(json, node);
        json.beginArray("params");
        for (const int32_t parameter : node.opParams) json.integer(nullptr, parameter);
        json.end();
        json.beginArray("sources");
        for (const Tensor* source : node.sources) {
            json.beginObject();
            if (source && mirror.has(*source)) {
                addShape(json, *source);
                json.numbers("nb", {std::begin(source->nb), std::end(source->nb)});
                json.flag("isOverwritten", rootOf(source) == node.viewSource);
                addRange(json, *source, mirror.memoryOf(*source));
            }
            json.end();
        }
        json.end();
    }

    std::set<std::string> known;
    Mirror mirror;
    bool isWanted = false;
};

void addNames(Json& json, const char* key, NameOf nameOf, uint64_t count) {
    json.beginArray(key);
    for (uint64_t number = 0; number < count; ++number) {
        const char* name = nameOrNull(nameOf, static_cast<int32_t>(number));
        if (!name) break;
        json.text(nullptr, std::string(name).substr(0, 40));
    }
    json.end();
}

} // namespace

void listNodes(const Script& script) {
    CaseSet cases(unpackRanges(script.word("cases")));
    beginDryPass();
    openDevice();
    NodeLister lister(split(script.word("known"), ','));
    walkCases(cases, lister);
}

void listNames(const Script& script) {
    beginDryPass();
    openDevice();
    Report json("names");
    addNames(json, "ops", ggml().op_name, script.number("ops"));
    addNames(json, "types", ggml().type_name, script.number("types"));
}
