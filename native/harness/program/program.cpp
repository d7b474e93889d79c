#include "harness/program/program.h"

#include "harness/report.h"

#include <algorithm>
#include <stdexcept>
#include <thread>

#include <malloc.h>
#include <unistd.h>

Program& program() {
    static Program loadedInto;
    return loadedInto;
}

int runProgram() {
    std::vector<char*> arguments;
    for (std::string& argument : program().arguments) arguments.push_back(argument.data());
    arguments.push_back(nullptr);
    return program().main(static_cast<int>(arguments.size() - 1), arguments.data(), environ);
}

BackendDevice* openDevice() {
    const std::vector<std::string>& arguments = program().arguments;
    const auto flag = std::find(arguments.begin(), arguments.end() - 1, "-b");
    if (flag == arguments.end() - 1) throw std::runtime_error("the program was given no -b");
    ggml().backend_load_all();
    BackendDevice* device = ggml().backend_dev_by_name(flag[1].c_str());
    if (!device) throw std::runtime_error("no device is named " + flag[1]);
    // ggml sets a device up with its first backend, which only one thread may do.
    ggml().backend_free(ggml().backend_dev_init(device, nullptr));
    Report("device").text("description", ggml().backend_dev_description(device));
    return device;
}

void onThreads(size_t count, const std::function<void()>& work) {
    std::vector<std::thread> threads;
    threads.reserve(count);
    while (threads.size() < count) threads.emplace_back(work);
    for (std::thread& thread : threads) thread.join();
}

void setThreads(Backend* cpu, size_t threads) {
    BackendRegistry* registry = ggml().backend_dev_backend_reg(ggml().backend_get_device(cpu));
    void* set = ggml().backend_reg_get_proc_address(registry, "ggml_backend_set_n_threads");
    if (set) reinterpret_cast<void (*)(Backend*, int)>(set)(cpu, static_cast<int>(threads));
}

void keepFreedMemory() {
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}
