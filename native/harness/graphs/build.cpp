#include "harness/graphs/build.h"

#include "layer/text.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <tuple>

#include <dlfcn.h>

namespace {

constexpr size_t maxGraphNodes = 256;

int32_t numberOfName(NameOf nameOf, const std::string& wanted) {
    thread_local std::map<std::string, int32_t> known;
    if (const auto found = known.find(wanted); found != known.end()) return found->second;
    for (int32_t number = 0; const char* name = nameOrNull(nameOf, number); ++number) {
        if (wanted == name) return known[wanted] = number;
    }
    throw Refusal("this ggml has no " + wanted);
}

// On x86-64 and AArch64, integers and pointers are passed apart from floats, each kind in its own
// order. So a call with this many of both suits any function that takes fewer.
struct CallArguments {
    std::array<int64_t, 18> integers{};
    std::array<float, 8> floats{};
    size_t integerCount = 0;
    size_t floatCount = 0;

    void add(int64_t value) { integers.at(integerCount++) = value; }
    void add(const void* pointer) { add(reinterpret_cast<int64_t>(pointer)); }

    Tensor* passTo(void* function) const {
        const auto invoke = [&](auto... values) {
            return reinterpret_cast<Tensor* (*)(decltype(values)...)>(function)(values...);
        };
        return std::apply(invoke, std::tuple_cat(integers, floats));
    }
};

std::vector<int32_t> integersIn(const std::string& list) {
    std::vector<int32_t> integers;
    for (const std::string& word : split(list, ',')) integers.push_back(std::stoi(word));
    return integers;
}

} // namespace

// ggml gives no count of its types or ops, but what follows a table is soon no address in a
// library.
const char* nameOrNull(NameOf nameOf, int32_t number) {
    const char* name = nameOf(number);
    Dl_info library;
    return name && dladdr(name, &library) ? name : nullptr;
}

void throwOnAbort() {
    ggml().set_abort_callback([](const char* message) { throw Refusal(message); });
}

std::vector<GraphSpec> graphsOf(const Script& script) {
    std::vector<GraphSpec> graphs;
    for (const ScriptLine& line : script.lines) {
        const std::vector<std::string>& words = line.words;
        if (line.keyword == "graph")
            graphs.push_back({std::stoull(words.at(0)),
                              static_cast<char>(std::stoi(words.at(1))),
                              words.at(2) == "1",
                              std::stof(words.at(3)),
                              {}});
        else if (!graphs.empty())
            graphs.back().steps.push_back(&line);
    }
    return graphs;
}

BuiltGraph::BuiltGraph(const GraphSpec& spec, bool isDense)
    : context(ggml().init({(spec.steps.size() + maxGraphNodes) * ggml().tensor_overhead() +
                               ggml().graph_overhead_custom(maxGraphNodes, false),
                           nullptr, true})),
      graph(ggml().new_graph_custom(context.get(), maxGraphNodes, false)) {
    for (const ScriptLine* step : spec.steps) {
        const std::vector<std::string>& words = step->words;
        Tensor* result = nullptr;
        if (step->keyword == "call") {
            result = call(words);
        } else if (step->keyword == "node") {
            result = rawNode(words);
        } else if (step->keyword == "check") {
            checks.push_back({tensorOf(words.at(0)), std::stod(words.at(1)), std::stod(words.at(2)),
                              tensorOf(words.at(3)), words.at(4) == "1"});
        } else if (step->keyword == "view") {
            result = tensorOf(words.at(0));
            const int64_t* ne = result->ne;
            if (isDense)
                result =
                    ggml().new_tensor_4d(context.get(), result->type, ne[0], ne[1], ne[2], ne[3]);
        } else {
            fills.push_back({tensorOf(words.at(0)), step});
        }
        results.push_back(result);
    }
}

Tensor* BuiltGraph::tensorOf(const std::string& word) const {
    return word[0] == 't' ? results.at(std::stoul(word.substr(1))) : nullptr;
}

Tensor* BuiltGraph::call(const std::vector<std::string>& words) const {
    void* function = nullptr;
    for (const std::string& name : split(words.at(0), '|')) {
        if (!function) function = dlsym(RTLD_NEXT, ("ggml_" + name).c_str());
    }
    if (!function) throw Refusal("this ggml has no ggml_" + words[0]);
    CallArguments arguments;
    std::vector<int32_t> array;
    for (auto word = words.begin() + 1; word != words.end(); ++word) {
        const std::string value = word->substr(1);
        switch (word->front()) {
        case 'c':
            arguments.add(context.get());
            break;
        case 'g':
            arguments.add(graph);
            break;
        case 't':
            arguments.add(tensorOf(*word));
            break;
        case 'y':
            arguments.add(numberOfName(ggml().type_name, value));
            break;
        case 'a':
            arguments.add((array = integersIn(value)).data());
            break;
        case 'f':
            arguments.floats.at(arguments.floatCount++) = std::strtof(value.c_str(), nullptr);
            break;
        default:
            arguments.add(std::stoll(value));
        }
    }
    return arguments.passTo(function);
}

// Makes a tensor the result of an op, with no constructor: the tensor, op, parameters and sources.
Tensor* BuiltGraph::rawNode(const std::vector<std::string>& words) const {
    Tensor* node = tensorOf(words.at(0));
    node->op = numberOfName(ggml().op_name, words.at(1));
    const std::vector<int32_t> parameters = integersIn(words.at(2).substr(1));
    std::copy_n(parameters.begin(), std::min(parameters.size(), std::size(node->opParams)),
                node->opParams);
    for (size_t source = 0; source + 3 < words.size() && source < maxSources; ++source) {
        node->sources[source] = tensorOf(words[source + 3]);
    }
    return node;
}
