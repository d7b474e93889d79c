#pragma once

#include <string>

// Records and prints an objection. Whether there was one.
bool refuse(const char* what, const std::string& objection);
