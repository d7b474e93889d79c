#include "layer/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdio>

std::vector<std::string> split(const std::string& text, char separator) {
    constexpr const char* space = " \t\r\n";
    std::vector<std::string> parts;
    for (size_t start = 0; start < text.size();) {
        const size_t end = std::min(text.find(separator, start), text.size());
        std::string part = text.substr(start, end - start);
        part.erase(part.find_last_not_of(space) + 1);
        part.erase(0, part.find_first_not_of(space));
        if (!part.empty()) parts.push_back(part);
        start = end + 1;
    }
    return parts;
}

std::string lowerCase(std::string text) {
    for (char& letter : text) {
        letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
    return text;
}

static bool readDigits(const std::string& text, uint64_t& value) {
    const char* end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    return error == std::errc() && stop == end;
}

uint64_t wholeNumber(const std::string& text, const std::string& subject) {
    uint64_t value = 0;
    if (readDigits(text, value)) return value;
    throw BadSetting("`" + subject + "` must be a whole number, not `" + text + "`");
}

// strtod would follow the program's locale, and some C++ libraries have no from_chars for doubles.
double decimalNumber(const std::string& text, const std::string& subject) {
    const size_t point = std::min(text.find('.'), text.size());
    const std::string fraction = text.substr(std::min(point + 1, text.size()));
    uint64_t digits = 0;
    if (!readDigits(text.substr(0, point) + fraction, digits)) {
        throw BadSetting("`" + subject + "` must be a number, not `" + text + "`");
    }
    return static_cast<double>(digits) / std::pow(10.0, static_cast<double>(fraction.size()));
}

void say(const std::string& message) {
    std::fprintf(stderr, "vklab layer: %s\n", message.c_str());
}
