#pragma once

#include <cstdint>
#include <string>
#include <vector>

// One line of a script: a keyword, and the words after it.
struct ScriptLine {
    std::string keyword;
    std::vector<std::string> words;
};

// What vklab asks of one process. docs/internals/harness.md has the format.
struct Script {
    // The keyword of the first line.
    std::string command;
    std::vector<ScriptLine> lines;

    bool has(const std::string& keyword) const;
    // The word after this keyword. These throw if no line has it.
    const std::string& word(const std::string& keyword) const;
    uint64_t number(const std::string& keyword) const;
};

Script readScript(const std::string& path);

// The numbers that ranges such as `0-5,7` stand for.
std::vector<size_t> unpackRanges(const std::string& ranges);
