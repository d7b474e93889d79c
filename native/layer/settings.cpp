#include "layer/settings.h"

#include "layer/recorder/recorder.h"
#include "layer/text.h"

#include <cstdlib>

namespace {

// Hands a variable's value over unless it is empty, and keeps what was wrong with it.
template <typename Use> void withVariable(Settings& read, const char* name, Use use) {
    const char* value = std::getenv(name);
    try {
        if (value && *value) use(value);
    } catch (const BadSetting& bad) {
        read.problem = std::string(name) + ": " + bad.what();
    }
}

Settings* readSettings() {
    auto* read = new Settings;
    withVariable(*read, "VKLAB_LAYER_TWIN", [&](const char* path) { read->twin = readTwin(path); });
    withVariable(*read, "VKLAB_LAYER_TWIN_DRY", [&](const char* /*value*/) {
        if (read->twin) makeDry(*read->twin);
    });
    withVariable(*read, "VKLAB_LAYER_FAULTS",
                 [&](const char* list) { read->faults.arm(parseFaults(list)); });
    withVariable(*read, "VKLAB_LAYER_RECORDING", startRecording);
    return read;
}

} // namespace

Settings& settings() {
    // Never freed, since a program may still call Vulkan while its statics are destroyed.
    static Settings* const read = readSettings();
    return *read;
}
