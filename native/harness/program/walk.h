#pragma once

// How the harness reaches upstream's cases with no copy of their code. A walk is one call of the
// program's own `main`, in which the harness stands in front of ggml. The program asks whether each
// case is supported before it does anything costly, and is told "no" for those that aren't wanted.
// Several threads can walk at once, and share the cases out one by one.

#include "harness/ggml.h"

#include <atomic>
#include <string>
#include <vector>

// Cases by their place in the program's order. Each goes to the first walk that reaches it.
class CaseSet {
public:
    explicit CaseSet(const std::vector<size_t>& places);

    bool take(size_t place);
    bool isEmpty() const { return left == 0; }

private:
    std::vector<std::atomic<bool>> waiting;
    std::atomic<size_t> left{0};
};

// The arguments of `ggml_backend_compare_graph_backend`.
struct Comparison {
    Backend* tested;
    Backend* reference;
    Graph* graph;
    CompareCallback callback;
    void* user;
    // The graph is computed whole and only these are compared. With none it goes node by node.
    std::vector<const Tensor*> checkedNodes;
};

// What becomes of the program's calls within a case that is taken. By default they go to ggml.
class CaseVisitor {
public:
    CaseVisitor() = default;
    CaseVisitor(const CaseVisitor&) = delete;
    CaseVisitor& operator=(const CaseVisitor&) = delete;
    virtual ~CaseVisitor() = default;

    virtual void begin(size_t place) = 0;
    // `printed` has the case's name and verdict, and all else that the program said of it.
    virtual void finish(const std::string& printed) = 0;

    virtual Buffer* allocate(Context* context, Backend* backend);
    virtual void release(Buffer* buffer);
    // With false, the program finds no tensors to fill once they are allocated.
    virtual bool wantsInputs() const { return true; }
    virtual void write(Tensor* tensor, const void* data, size_t offset, size_t bytes);
    virtual void read(const Tensor* tensor, void* data, size_t offset, size_t bytes);
    // Only under `test`.
    virtual bool compare(const Comparison& comparison);
    // Only under `perf`: a case's warm-up, and then its graph of repeats. That is computed once,
    // since the program's clock jumps past the second that it would loop for.
    virtual int compute(Backend* backend, Graph* graph);
};

// Returns once no case of the set is left, or the program has no more.
void walkCases(CaseSet& cases, CaseVisitor& visitor);

// What the program has printed so far of this thread's case.
const std::string& printedOfCase();
