#include "harness/graphs/oracle.h"

#include "harness/runner/elements.h"

#include <algorithm>
#include <cmath>

// One element may be off by this many times what the tolerance allows on average.
static constexpr double outlierDeviations = 4;
// The noise is only the greatest of a few samples.
static constexpr double noiseMargin = 2;

Expectation::Expectation(const Check& ofCheck, std::vector<float> ofKeys, const char* result)
    : check(ofCheck), keys(std::move(ofKeys)), expected(valuesOf(*check.tensor, result)),
      noise(expected.size()) {
    for (const double value : expected) meanSquare += std::isfinite(value) ? value * value : 0;
    meanSquare /= static_cast<double>(std::max<size_t>(expected.size(), 1));
    // Vulkan leaves the direction of rounding open, and lets a GPU flush subnormal values to zero.
    if (hasType(*check.tensor, "bf16")) step = 0x1p-7;
    if (hasType(*check.tensor, "f16")) {
        step = 0x1p-10;
        smallest = 0x1p-14;
        greatest = 65504;
    }
}

// Indexes become their keys, so that ties can go either way. One that is no index, or that its row
// has twice, becomes a NaN.
std::vector<float> Expectation::valuesOf(const Tensor& tensor, const char* data) const {
    std::vector<float> values = floatsOf(tensor, data);
    if (!check.keys || values.empty()) return values;
    const auto width = static_cast<size_t>(check.keys->ne[0]);
    const size_t perRow = values.size() / (keys.size() / width);
    std::vector<bool> isTaken(keys.size());
    for (size_t row = 0; row * perRow < values.size(); ++row) {
        float* const first = &values[row * perRow];
        for (float* value = first; value < first + perRow; ++value) {
            const bool isIndex = *value >= 0 && *value < static_cast<float>(width);
            const size_t place = isIndex ? row * width + static_cast<size_t>(*value) : 0;
            *value = isIndex && !isTaken[place] ? keys[place] : NAN;
            if (isIndex) isTaken[place] = true;
        }
        if (check.isUnordered)
            std::sort(first, std::partition(first, first + perRow,
                                            [](float it) { return !std::isnan(it); }));
    }
    return values;
}

void Expectation::widen(const Tensor& tensor) {
    if (check.keys) return;
    const std::vector<float> other = floatsOf(tensor, tensor.data);
    for (size_t index = 0; index < expected.size(); ++index) {
        if (other[index] == expected[index]) continue;
        const float difference = std::abs(other[index] - expected[index]);
        noise[index] = std::isnan(difference) ? INFINITY : std::max(noise[index], difference);
    }
}

// How far off an element is, beyond what rounding explains. Where the CPU has no answer, any is
// right.
double Expectation::errorOf(size_t index, float got) const {
    const double wanted = expected[index];
    if (got == wanted || std::isnan(wanted) || std::isinf(noise[index])) return 0;
    if (std::isnan(got)) return INFINITY;
    const auto saturated = [&](double value) { return std::clamp(value, -greatest, greatest); };
    const double rounding = step * std::abs(saturated(wanted)) + smallest + check.floor;
    return std::max(0.0, std::abs(saturated(got) - saturated(wanted)) - rounding);
}

double Expectation::allowedAt(size_t index) const {
    const double size = std::isfinite(expected[index]) ? std::abs(expected[index]) : 0;
    return std::sqrt(check.tolerance) * (std::sqrt(meanSquare) + size) + noise[index];
}

double Expectation::severityOf(const char* result) const {
    const std::vector<float> got = valuesOf(*check.tensor, result);
    double worst = 0;
    double squares = 0;
    double allowedSquares = check.tolerance * meanSquare * static_cast<double>(got.size());
    for (size_t index = 0; index < got.size(); ++index) {
        if (std::isfinite(noise[index]))
            allowedSquares += noiseMargin * noiseMargin * noise[index] * noise[index];
        const double error = errorOf(index, got[index]);
        if (error == 0) continue;
        worst = std::max(worst, error / (outlierDeviations * allowedAt(index)));
        squares += error * error;
    }
    // The mean of a few errors says no more than each does.
    constexpr size_t fewElements = 16;
    if (squares == 0 || got.size() < fewElements) return worst;
    return std::max(worst, std::sqrt(squares / allowedSquares));
}

void Expectation::explain(Json& json, const char* result) const {
    const std::vector<float> got = valuesOf(*check.tensor, result);
    std::vector<float> shownGot(got.size());
    std::vector<float> shownExpected(got.size());
    // The clearly wrong elements, or else all that add to the error.
    for (const double deviations : {outlierDeviations, 0.0}) {
        for (size_t index = 0; index < got.size(); ++index) {
            if (!(errorOf(index, got[index]) > deviations * allowedAt(index))) continue;
            shownGot[index] = got[index];
            shownExpected[index] = expected[index];
        }
        if (shownGot != shownExpected) break;
    }
    Tensor shown = *check.tensor;
    shown.type = typeF32;
    shown.data = reinterpret_cast<char*>(shownExpected.data());
    shown.nb[0] = sizeof(float);
    for (int axis = 1; axis < tensorDimensions; ++axis) {
        shown.nb[axis] = shown.nb[axis - 1] * static_cast<size_t>(shown.ne[axis - 1]);
    }
    addWrongElements(json, shown, reinterpret_cast<const char*>(shownGot.data()), 0);
}
