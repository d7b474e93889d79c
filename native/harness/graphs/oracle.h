#pragma once

#include "harness/graphs/build.h"
#include "json/json.h"

// What the CPU makes of one checked tensor, and how far from that a right result can be.
class Expectation {
public:
    // `keys` has the elements of the check's keys, and `result` is the CPU's tensor.
    Expectation(const Check& ofCheck, std::vector<float> ofKeys, const char* result);

    // Allows as much more as this other result of the CPU's differs from the first.
    void widen(const Tensor& tensor);
    // The error over what is allowed, so a result is right up to 1.
    double severityOf(const char* result) const;
    // Adds the elements that are too far off, as `wrong`.
    void explain(Json& json, const char* result) const;

private:
    std::vector<float> valuesOf(const Tensor& tensor, const char* data) const;
    double errorOf(size_t index, float got) const;
    double allowedAt(size_t index) const;

    Check check;
    std::vector<float> keys;
    std::vector<float> expected;
    std::vector<float> noise;
    double meanSquare = 0;
    // One step of the result's type as a share of a value, and its least and greatest normal value.
    double step = 0;
    double smallest = 0x1p-126;
    double greatest = 0x1p127;
};
