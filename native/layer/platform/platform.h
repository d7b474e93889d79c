#pragma once

// All that the layer needs of an operating system.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

// A file that any thread can add to, also while it crashes. It stays open until the process ends.
class AppendOnlyFile {
public:
    bool open(const std::string& path);
    // One system call, so that threads never interleave and SIGKILL loses nothing.
    void append(const char* bytes, size_t size) const;

private:
    intptr_t handle = -1;
};

// What a thread would want known if it crashed now.
struct ThreadNote {
    uint32_t thread = 0;
    uint32_t compiling = 0;
};

// The note must live as long as this thread.
void leaveNote(const ThreadNote* note);

// Runs on the thread that crashes, with its note if it left one. It may not allocate or lock.
using CrashReport = void (*)(int signal, const ThreadNote* note);

// After the report, a crash goes on as it would have without it.
void reportCrashes(CrashReport report);

// While it lives, the report has room to run even if this thread overflows its stack.
class SpareStack {
public:
    SpareStack();
    ~SpareStack();
    SpareStack(const SpareStack&) = delete;
    SpareStack& operator=(const SpareStack&) = delete;

private:
    std::unique_ptr<char[]> memory;
};

// Writes to memory that may not be written.
void segfault();
