#include "harness/report.h"

#include <atomic>
#include <cstdio>
#include <mutex>

static std::atomic<size_t> mostUnwritten{0};

void bufferReports(bool isOn) {
    mostUnwritten = isOn ? 32 << 10 : 0;
}

Report::Report(const char* type) : Json(Layout::oneLine) {
    beginObject();
    text("type", type);
}

Report::~Report() {
    end();
    // Not in the buffer of stdout, which the program flushes for every case.
    static std::string unwritten;
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    unwritten += "vklab-harness " + result() + '\n';
    if (unwritten.size() <= mostUnwritten) return;
    std::fwrite(unwritten.data(), 1, unwritten.size(), stdout);
    std::fflush(stdout);
    unwritten.clear();
}
