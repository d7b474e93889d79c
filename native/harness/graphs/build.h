#pragma once

// A graph arrives as a list of calls to ggml's own constructors, so ggml itself refuses what is
// invalid, and a new op needs no code here. docs/internals/harness.md has the format.

#include "harness/ggml.h"
#include "harness/script.h"

#include <memory>
#include <stdexcept>
#include <vector>

// ggml aborted, or lacks what the graph names.
struct Refusal : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// From now on ggml throws a Refusal where it would abort.
void throwOnAbort();

// The name of a type or op, or null past the last. Ask for each number in turn.
using NameOf = const char* (*)(int32_t number);
const char* nameOrNull(NameOf nameOf, int32_t number);

// A script's `graph` line, and the steps that follow it.
struct GraphSpec {
    uint64_t seed;
    // Every byte that is no element of an input starts as this.
    char poison;
    bool isUnclamped;
    // By how much of their size inputs are moved, to see how much that moves the results.
    float jitter;
    std::vector<const ScriptLine*> steps;
};

std::vector<GraphSpec> graphsOf(const Script& script);

struct Fill {
    Tensor* tensor;
    const ScriptLine* line;
};

struct Check {
    Tensor* tensor;
    // The NMSE that is allowed, and the difference that never counts.
    double tolerance;
    double floor;
    // If it holds indexes into the rows of this, any with the same keys are as right.
    Tensor* keys;
    bool isUnordered;
};

// The tensors of a graph, with no memory yet.
struct BuiltGraph {
    // With `isDense`, each input that is a view becomes a plain tensor of the same shape.
    BuiltGraph(const GraphSpec& spec, bool isDense);

    std::unique_ptr<Context, GgmlDeleter> context;
    Graph* graph;
    std::vector<Fill> fills;
    std::vector<Check> checks;

private:
    Tensor* tensorOf(const std::string& word) const;
    Tensor* call(const std::vector<std::string>& words) const;
    Tensor* rawNode(const std::vector<std::string>& words) const;

    // What each step returned.
    std::vector<Tensor*> results;
};
