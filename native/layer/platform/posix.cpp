#include "layer/platform/platform.h"

#include <csignal>

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

namespace {

constexpr int fatalSignals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
constexpr size_t spareStackBytes = size_t{128} << 10;

CrashReport crashReport = nullptr;
struct sigaction earlierActions[NSIG];

// The first use of a thread_local in a loaded library allocates, which a signal handler must not.
pthread_key_t noteKey() {
    static const pthread_key_t key = [] {
        pthread_key_t created{};
        pthread_key_create(&created, nullptr);
        return created;
    }();
    return key;
}

void onFatalSignal(int signal, siginfo_t* info, void* /*context*/) {
    crashReport(signal, static_cast<const ThreadNote*>(pthread_getspecific(noteKey())));
    sigaction(signal, &earlierActions[signal], nullptr);
    // A fault happens again on return, so that a core dump or tombstone still shows its address.
    const bool wasSent = signal == SIGABRT || info->si_code <= 0 || info->si_code == SI_USER;
    if (wasSent) raise(signal);
}

} // namespace

bool AppendOnlyFile::open(const std::string& path) {
    handle = ::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    return handle >= 0;
}

void AppendOnlyFile::append(const char* bytes, size_t size) const {
    // A full disk cuts the recording short, and must not stop the program.
    [[maybe_unused]] const ssize_t written = write(static_cast<int>(handle), bytes, size);
}

void leaveNote(const ThreadNote* note) {
    pthread_setspecific(noteKey(), note);
}

void reportCrashes(CrashReport report) {
    noteKey();
    crashReport = report;
    struct sigaction action = {};
    action.sa_sigaction = onFatalSignal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigemptyset(&action.sa_mask);
    for (const int signal : fatalSignals) sigaction(signal, &action, &earlierActions[signal]);
}

SpareStack::SpareStack() {
    stack_t stack{};
    sigaltstack(nullptr, &stack);
    if (!(stack.ss_flags & SS_DISABLE)) return;
    // Left unfilled, it costs no page until a crash needs it.
    memory.reset(new char[spareStackBytes]);
    stack.ss_sp = memory.get();
    stack.ss_size = spareStackBytes;
    stack.ss_flags = 0;
    sigaltstack(&stack, nullptr);
}

SpareStack::~SpareStack() {
    stack_t stack{};
    sigaltstack(nullptr, &stack);
    // LLVM, which many drivers compile with, may have put its own in place since.
    if (!memory || stack.ss_sp != memory.get()) return;
    stack.ss_flags = SS_DISABLE;
    sigaltstack(&stack, nullptr);
}

void segfault() {
    void* page = mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANON, -1, 0);
    *static_cast<volatile char*>(page) = 0;
}
