#pragma once

#include "layer/faults/injector.h"
#include "layer/twin/twin.h"

// What the environment asks of the layer.
struct Settings {
    // Why the rest could not be read, or empty.
    std::string problem;
    std::optional<Twin> twin;
    Injector faults;
};

// The first call reads them, and starts the recording.
Settings& settings();
