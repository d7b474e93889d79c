#include "json/json.h"

#include <cstdio>

static std::string quote(const std::string& text) {
    std::string quoted = "\"";
    for (const char character : text) {
        if (character == '"' || character == '\\' || static_cast<unsigned char>(character) < 0x20) {
            char escape[8];
            std::snprintf(escape, sizeof escape, "\\u%04x", static_cast<unsigned char>(character));
            quoted += escape;
        } else {
            quoted += character;
        }
    }
    return quoted + '"';
}

void Json::text(const char* key, const std::string& value) {
    put(key, quote(value));
}

void Json::numbers(const char* key, const std::vector<uint64_t>& values) {
    beginArray(key);
    for (const uint64_t value : values) number(nullptr, value);
    end();
}

void Json::end() {
    const char closer = closers.back();
    closers.pop_back();
    newLine();
    output += closer;
    needsComma = true;
}

void Json::open(const char* key, char opener, char closer) {
    put(key, std::string(1, opener));
    closers.push_back(closer);
    needsComma = false;
}

void Json::put(const char* key, const std::string& value) {
    if (needsComma) output += ',';
    newLine();
    if (key) output += quote(key) + ": ";
    output += value;
    needsComma = true;
}

void Json::newLine() {
    if (layout == Layout::indented) output += '\n' + std::string(2 * closers.size(), ' ');
}
