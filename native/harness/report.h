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
