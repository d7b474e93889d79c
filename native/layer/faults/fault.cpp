#include "layer/faults/fault.h"

#include "layer/text.h"

namespace {

// In the order of FaultKind.
constexpr const char* faultNames[] = {"create-device", "out-of-memory", "compile-error",
                                      "compile-crash", "compile-slow",  "device-lost",
                                      "hang"};

FaultKind faultKindOf(const std::string& name) {
    std::string known;
    for (size_t index = 0; index < std::size(faultNames); ++index) {
        if (name == faultNames[index]) return static_cast<FaultKind>(index);
        known += (index == 0 ? "" : ", ") + std::string(faultNames[index]);
    }
    throw BadSetting("`" + name + "` is none of " + known);
}

void setShader(Fault& fault, const std::string& key) {
    if (fault.kind == FaultKind::createDevice || fault.kind == FaultKind::outOfMemory) {
        throw BadSetting("`" + std::string(nameOf(fault.kind)) + "` takes no `shader`");
    }
    if (key.size() != 16 || key.find_first_not_of("0123456789abcdef") != std::string::npos) {
        throw BadSetting("`shader` must be a key of 16 hex digits or a name in the build, not `" +
                         key + "`");
    }
    fault.shader = key;
}

void setOption(Fault& fault, const std::string& option) {
    const std::vector<std::string> parts = split(option, '=');
    if (parts.size() != 2) throw BadSetting("`" + option + "` must be NAME=VALUE");
    const std::string& name = parts[0];
    const std::string& value = parts[1];
    if (name == "shader") {
        setShader(fault, value);
    } else if (name == "nth" || name == "from") {
        fault.firstCall = wholeNumber(value, name);
        if (fault.firstCall == 0) throw BadSetting("`" + name + "` counts from 1");
        if (name == "nth") fault.lastCall = fault.firstCall;
    } else if (name == "probability") {
        fault.probability = decimalNumber(value, name);
        if (fault.probability > 1) throw BadSetting("`probability` must be from 0 to 1");
    } else if (name == "seed") {
        fault.seed = wholeNumber(value, name);
    } else if (name == "seconds") {
        fault.seconds = decimalNumber(value, name);
    } else {
        throw BadSetting("`" + name + "` is none of shader, nth, from, probability, seed, seconds");
    }
}

} // namespace

const char* nameOf(FaultKind kind) {
    return faultNames[static_cast<size_t>(kind)];
}

std::vector<Fault> parseFaults(const std::string& list) {
    std::vector<Fault> faults;
    for (const std::string& entry : split(lowerCase(list), ';')) {
        const std::vector<std::string> parts = split(entry, ',');
        Fault& fault = faults.emplace_back();
        fault.kind = faultKindOf(parts.empty() ? entry : parts[0]);
        for (size_t index = 1; index < parts.size(); ++index) setOption(fault, parts[index]);
        if ((fault.kind == FaultKind::compileSlow) != fault.seconds.has_value()) {
            throw BadSetting("`compile-slow` needs `seconds`, and no other fault takes it");
        }
    }
    return faults;
}
