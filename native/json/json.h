#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Builds JSON. Inside an array, give a value no key (nullptr).
class Json {
public:
    enum class Layout { indented, oneLine };

    explicit Json(Layout chosen) : layout(chosen) {}

    void beginObject(const char* key = nullptr) { open(key, '{', '}'); }
    void beginArray(const char* key) { open(key, '[', ']'); }
    void end();

    void text(const char* key, const std::string& value);
    void number(const char* key, uint64_t value) { put(key, std::to_string(value)); }
    void integer(const char* key, int64_t value) { put(key, std::to_string(value)); }
    void numbers(const char* key, const std::vector<uint64_t>& values);
    void flag(const char* key, bool value) { put(key, value ? "true" : "false"); }

    const std::string& result() const { return output; }

private:
    void open(const char* key, char opener, char closer);
    void put(const char* key, const std::string& value);
    void newLine();

    Layout layout;
    std::string output;
    std::vector<char> closers;
    bool needsComma = false;
};
