#pragma once

#include <cstdint>
#include <string>
#include <vector>

// Builds indented JSON, one value a line. Inside an array, give a value no key (nullptr).
class Json {
public:
    void beginObject(const char* key = nullptr) { open(key, '{', '}'); }
    void beginArray(const char* key) { open(key, '[', ']'); }
    void end();

    void text(const char* key, const std::string& value);
    void number(const char* key, uint64_t value) { put(key, std::to_string(value)); }
    void flag(const char* key, bool value) { put(key, value ? "true" : "false"); }

    const std::string& result() const { return output; }

private:
    void open(const char* key, char opener, char closer);
    void put(const char* key, const std::string& value);
    void newLine();

    std::string output;
    std::vector<char> closers;
    bool needsComma = false;
};
