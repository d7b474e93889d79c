#include "harness/script.h"

#include "layer/text.h"

#include <algorithm>
#include <fstream>

Script readScript(const std::string& path) {
    std::ifstream file(path);
    Script script;
    for (std::string text; std::getline(file, text);) {
        const std::vector<std::string> words = split(text, ' ');
        if (!words.empty()) script.lines.push_back({words[0], {words.begin() + 1, words.end()}});
    }
    if (script.lines.empty()) throw std::runtime_error("there is no script in " + path);
    script.command = script.lines[0].keyword;
    return script;
}

bool Script::has(const std::string& keyword) const {
    return std::any_of(lines.begin(), lines.end(),
                       [&](const ScriptLine& line) { return line.keyword == keyword; });
}

const std::string& Script::word(const std::string& keyword) const {
    for (const ScriptLine& line : lines) {
        if (line.keyword == keyword && !line.words.empty()) return line.words[0];
    }
    throw std::runtime_error("the script gives no " + keyword);
}

uint64_t Script::number(const std::string& keyword) const {
    return wholeNumber(word(keyword), keyword);
}

std::vector<size_t> unpackRanges(const std::string& ranges) {
    std::vector<size_t> numbers;
    for (const std::string& range : split(ranges, ',')) {
        const std::vector<std::string> ends = split(range, '-');
        const uint64_t last = wholeNumber(ends.back(), "a range");
        for (uint64_t number = wholeNumber(ends.front(), "a range"); number <= last; ++number) {
            numbers.push_back(number);
        }
    }
    return numbers;
}
