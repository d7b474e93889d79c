#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

// A twin file or a list of faults is wrong. The message says where and how.
struct BadSetting : std::runtime_error {
    using std::runtime_error::runtime_error;
};

// The parts without the space around them. Empty ones are left out.
std::vector<std::string> split(const std::string& text, char separator);
std::string lowerCase(std::string text);

// These throw BadSetting, which names the subject.
uint64_t wholeNumber(const std::string& text, const std::string& subject);
double decimalNumber(const std::string& text, const std::string& subject);

// One line on stderr.
void say(const std::string& message);
