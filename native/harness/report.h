#pragma once

#include "json/json.h"

// One line of the harness's output, which is written whole when this goes out of scope.
class Report : public Json {
public:
    explicit Report(const char* type);
    ~Report();
    Report(const Report&) = delete;
    Report& operator=(const Report&) = delete;
};

// While this is on, reports are written many at a time. That is quicker, but a crash loses some.
void bufferReports(bool isOn);
