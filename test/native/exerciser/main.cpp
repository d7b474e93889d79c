// Makes the Vulkan calls that its arguments name, and prints `STEP RESULT` for each.
//
//   exerciser open[:WANTED] STEPS... [+ STEPS...]...     Each `+` starts another thread's steps.
//
//   compile:FILE:A,B[:A,B]...   One call, with a pipeline for each list of constants
//   overflow:FILE               Compiles, and overflows the stack while in the driver
//   dispatch[:HOW]              The last pipeline. HOW is secondary, bound or unsubmitted.
//   hold:MS                     Keeps the driver's queue from running
//   wait[:MS], semaphore[:MS], poll, idle
//   allocate:BYTES, free, describe, pause:MS, abort, quit

#include "exerciser.h"

#include <cstdio>
#include <cstdlib>
#include <sstream>

using Words = std::vector<std::string>;

static Words split(const std::string& text, char separator) {
    std::istringstream stream(text);
    Words parts;
    for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
    return parts;
}

static std::vector<std::vector<uint32_t>> constantsIn(const Words& step) {
    std::vector<std::vector<uint32_t>> lists;
    for (size_t index = 2; index < step.size(); ++index) {
        auto& list = lists.emplace_back();
        for (const auto& value : split(step[index], ',')) list.push_back(std::stoul(value));
    }
    if (lists.empty()) lists.emplace_back();
    return lists;
}

static VkResult take(const Words& step, Worker& worker, TestDevice& device) {
    const std::string& name = step[0];
    const std::string value = step.size() > 1 ? step[1] : "";
    const auto timeout = [&] { return value.empty() ? UINT64_MAX : std::stoull(value) * 1000000; };
    if (name == "compile") return worker.compile(value, constantsIn(step), false);
    if (name == "overflow") return worker.compile(value, constantsIn(step), true);
    if (name == "dispatch") return worker.dispatch(value);
    if (name == "hold") return worker.holdQueue(std::stoi(value));
    if (name == "wait") return worker.waitForFence(timeout());
    if (name == "semaphore") return worker.waitForSemaphore(timeout());
    if (name == "poll") return worker.pollFence();
    if (name == "idle") return vkQueueWaitIdle(device.queue);
    if (name == "allocate") return worker.allocate(std::stoull(value));
    if (name == "free") return worker.freeLast();
    if (name == "abort") std::abort();
    // After a stall there is no way to learn that the objects may be destroyed.
    if (name == "quit") std::_Exit(0);
    if (name == "describe") std::puts(device.describe().c_str());
    if (name == "pause") std::this_thread::sleep_for(std::chrono::milliseconds(std::stoi(value)));
    return name == "describe" || name == "pause" ? VK_SUCCESS : VK_ERROR_UNKNOWN;
}

static void takeAll(const Words& steps, TestDevice& device) {
    Worker worker(device);
    for (const std::string& text : steps) {
        const Words step = split(text, ':');
        std::printf("%s %d\n", step[0].c_str(), take(step, worker, device));
    }
}

int main(int count, char** arguments) {
    std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
    std::vector<Words> scripts(1);
    for (const std::string& argument : Words(arguments + 2, arguments + count)) {
        if (argument == "+")
            scripts.emplace_back();
        else
            scripts.back().push_back(argument);
    }

    TestDevice device;
    const Words opening = split(arguments[1], ':');
    const VkResult result = device.open(opening.size() > 1 ? opening[1] : "");
    std::printf("open %d\n", result);
    std::vector<std::thread> threads;
    for (const Words& steps : scripts) {
        if (result == VK_SUCCESS) threads.emplace_back(takeAll, steps, std::ref(device));
    }
    for (std::thread& thread : threads) thread.join();
    device.close();
}
