#include "harness/program/walk.h"

#include "harness/program/program.h"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <utility>

CaseSet::CaseSet(const std::vector<size_t>& places)
    : waiting(places.empty() ? 0 : *std::max_element(places.begin(), places.end()) + 1) {
    for (const size_t place : places) left += waiting[place].exchange(true) ? 0 : 1;
}

bool CaseSet::take(size_t place) {
    if (place >= waiting.size() || !waiting[place] || !waiting[place].exchange(false)) return false;
    --left;
    return true;
}

static bool compareInGgml(const Comparison& it) {
    return ggml().backend_compare_graph_backend(it.tested, it.reference, it.graph, it.callback,
                                                it.user, it.checkedNodes.data(),
                                                it.checkedNodes.size());
}

Buffer* CaseVisitor::allocate(Context* context, Backend* backend) {
    return ggml().backend_alloc_ctx_tensors(context, backend);
}
void CaseVisitor::release(Buffer* buffer) {
    ggml().backend_buffer_free(buffer);
}
void CaseVisitor::write(Tensor* tensor, const void* data, size_t offset, size_t bytes) {
    ggml().backend_tensor_set(tensor, data, offset, bytes);
}
void CaseVisitor::read(const Tensor* tensor, void* data, size_t offset, size_t bytes) {
    ggml().backend_tensor_get(tensor, data, offset, bytes);
}
bool CaseVisitor::compare(const Comparison& comparison) {
    return compareInGgml(comparison);
}
int CaseVisitor::compute(Backend* backend, Graph* graph) {
    return ggml().backend_graph_compute(backend, graph);
}

namespace {

struct Walk {
    Walk(CaseSet& wanted, CaseVisitor& given) : cases(wanted), visitor(given) {}

    CaseSet& cases;
    CaseVisitor& visitor;
    size_t nextPlace = 0;
    // The program has made a context, and has not yet asked about its tensors.
    bool isNewCase = false;
    bool isTaken = false;
    bool isAllocated = false;
    // A visitor is at work, so a call that comes now is ggml's own or the visitor's.
    bool isVisiting = false;
    int64_t clockJump = 0;
    std::string printed;
};

// Unwinds the program's `main`.
struct WalkEnded {};

thread_local Walk* threadsWalk = nullptr;

// The walk, if the call that is being hooked comes from the program itself.
Walk* programsWalk() {
    return threadsWalk && !threadsWalk->isVisiting ? threadsWalk : nullptr;
}

// Gives a call to the visitor if it belongs to a case that is taken, and to ggml otherwise.
template <typename Result, typename... Arguments>
Result visit(Result (CaseVisitor::*method)(Arguments...), Result (*own)(Arguments...),
             Arguments... arguments) {
    Walk* walk = programsWalk();
    if (!walk || !walk->isTaken) return own(arguments...);
    struct Visiting {
        bool& flag;
        ~Visiting() { flag = false; }
    } const visiting{walk->isVisiting = true};
    return (walk->visitor.*method)(arguments...);
}

void finishCase(Walk& walk) {
    if (!std::exchange(walk.isTaken, false)) return;
    walk.isVisiting = true;
    walk.visitor.finish(walk.printed);
    walk.isVisiting = false;
}

void beginCase(Walk& walk) {
    if (walk.cases.isEmpty()) throw WalkEnded{};
    const size_t place = walk.nextPlace++;
    walk.isAllocated = false;
    walk.printed.clear();
    walk.isTaken = walk.cases.take(place);
    if (walk.isTaken) walk.visitor.begin(place);
}

int print(const char* format, va_list values) {
    Walk* walk = threadsWalk;
    if (!walk) return std::vfprintf(stdout, format, values);
    if (!walk->isTaken) return 0;
    char text[4096];
    const int length = std::vsnprintf(text, sizeof text, format, values);
    // vklab reads no longer a line. The end is kept, which has the verdict.
    constexpr size_t longest = 6000;
    walk->printed += text;
    if (walk->printed.size() > longest) walk->printed.erase(0, walk->printed.size() - longest / 2);
    // What follows the line with the case's name is the program's summary.
    const size_t name = walk->printed.rfind("): ");
    const bool isWhole = walk->printed.find('\n', name) != std::string::npos;
    if (isWhole && !walk->isVisiting) finishCase(*walk);
    return length;
}

} // namespace

void walkCases(CaseSet& cases, CaseVisitor& visitor) {
    if (cases.isEmpty()) return;
    Walk walk(cases, visitor);
    threadsWalk = &walk;
    try {
        runProgram();
        finishCase(walk);
    } catch (const WalkEnded&) { // NOLINT(bugprone-empty-catch): that is all that it is for.
    }
    threadsWalk = nullptr;
}

const std::string& printedOfCase() {
    return threadsWalk->printed;
}

// These take the place of ggml's functions.
extern "C" {

Context* ggml_init(ContextParams params) {
    if (Walk* walk = programsWalk()) {
        finishCase(*walk);
        walk->isNewCase = true;
    }
    return ggml().init(params);
}

bool ggml_backend_supports_op(Backend* backend, const Tensor* tensor) {
    Walk* walk = programsWalk();
    if (walk && std::exchange(walk->isNewCase, false)) beginCase(*walk);
    return (!walk || walk->isTaken) && ggml().backend_supports_op(backend, tensor);
}

Buffer* ggml_backend_alloc_ctx_tensors(Context* context, Backend* backend) {
    if (Walk* walk = programsWalk()) walk->isAllocated = true;
    return visit(&CaseVisitor::allocate, ggml().backend_alloc_ctx_tensors, context, backend);
}

// The program frees a case's buffers after it has printed the verdict, which ends the case.
void ggml_backend_buffer_free(Buffer* buffer) {
    Walk* walk = programsWalk();
    if (!walk) return ggml().backend_buffer_free(buffer);
    walk->isVisiting = true;
    walk->visitor.release(buffer);
    walk->isVisiting = false;
}

Tensor* ggml_get_first_tensor(const Context* context) {
    const Walk* walk = programsWalk();
    const bool isHidden =
        walk && walk->isAllocated && walk->isTaken && !walk->visitor.wantsInputs();
    return isHidden ? nullptr : ggml().get_first_tensor(context);
}

void ggml_backend_tensor_set(Tensor* tensor, const void* data, size_t offset, size_t bytes) {
    visit(&CaseVisitor::write, ggml().backend_tensor_set, tensor, data, offset, bytes);
}

void ggml_backend_tensor_get(const Tensor* tensor, void* data, size_t offset, size_t bytes) {
    visit(&CaseVisitor::read, ggml().backend_tensor_get, tensor, data, offset, bytes);
}

bool ggml_backend_compare_graph_backend(Backend* tested, Backend* reference, Graph* graph,
                                        CompareCallback callback, void* user,
                                        const Tensor* const* nodes, size_t count) {
    const Comparison comparison{tested, reference, graph, callback, user, {nodes, nodes + count}};
    return visit<bool, const Comparison&>(&CaseVisitor::compare, compareInGgml, comparison);
}

int ggml_backend_graph_compute(Backend* backend, Graph* graph) {
    constexpr int64_t pastTheLoop = 2'000'000;
    if (Walk* walk = programsWalk()) walk->clockJump += pastTheLoop;
    return visit(&CaseVisitor::compute, ggml().backend_graph_compute, backend, graph);
}

int64_t ggml_time_us() {
    const Walk* walk = programsWalk();
    return ggml().time_us() + (walk ? walk->clockJump : 0);
}

// Each `main` would call these two, while other walks use what they load and free.
void ggml_backend_load_all() {
    if (!threadsWalk) ggml().backend_load_all();
}

void ggml_quantize_free() {
    if (!threadsWalk) ggml().quantize_free();
}

// These are all that a compiler makes of the program's `printf`. The names in quotes keep it from
// doing the same to them.
int hookedPrintf(const char* format, ...) __asm__("printf");
int hookedPrintf(const char* format, ...) {
    va_list values;
    va_start(values, format);
    const int length = print(format, values);
    va_end(values);
    return length;
}

int hookedCheckedPrintf(int level, const char* format, ...) __asm__("__printf_chk");
int hookedCheckedPrintf(int /*level*/, const char* format, ...) {
    va_list values;
    va_start(values, format);
    const int length = print(format, values);
    va_end(values);
    return length;
}

int hookedPuts(const char* text) __asm__("puts");
int hookedPuts(const char* text) {
    return hookedPrintf("%s\n", text);
}

int hookedPutchar(int character) __asm__("putchar");
int hookedPutchar(int character) {
    hookedPrintf("%c", character);
    return character;
}

} // extern "C"
