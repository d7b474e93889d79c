#include "harness/report.h"

#include <cstdio>

Report::Report(const char* type) : Json(Layout::oneLine) {
    beginObject();
    text("type", type);
}

Report::~Report() {
    end();
    // Flushed at once, since the next thing that the process does may be to crash.
    const std::string line = "vklab-harness " + result() + '\n';
    std::fwrite(line.data(), 1, line.size(), stdout);
    std::fflush(stdout);
}
