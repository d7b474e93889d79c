#pragma once

#include "harness/ggml.h"

#include <functional>
#include <string>
#include <vector>

using MainFunction = int (*)(int count, char** arguments, char** environment);

// The test program that the harness was loaded into.
struct Program {
    MainFunction main = nullptr;
    std::vector<std::string> arguments;
};

Program& program();

// Calls the program's own `main`, without the harness's arguments.
int runProgram();

// Starts the device that the program's `-b` names, and reports its description.
BackendDevice* openDevice();

// Does the work on that many threads. An exception in one ends the process, as in the program.
void onThreads(size_t count, const std::function<void()>& work);

void setThreads(Backend* cpu, size_t threads);

// Each case allocates vectors of megabytes. Memory that goes back to the system each time costs
// more in page faults than the case does.
void keepFreedMemory();
