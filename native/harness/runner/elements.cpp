#include "harness/runner/elements.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

namespace {

template <typename Number> void convertNumbers(const void* from, float* to, int64_t count) {
    std::copy_n(static_cast<const Number*>(from), count, to);
}

decltype(TypeTraits::toFloat) converterOf(const Tensor& tensor) {
    if (tensor.type == typeF32) return convertNumbers<float>;
    if (hasType(tensor, "i8")) return convertNumbers<int8_t>;
    if (hasType(tensor, "i16")) return convertNumbers<int16_t>;
    if (hasType(tensor, "i32")) return convertNumbers<int32_t>;
    if (hasType(tensor, "i64")) return convertNumbers<int64_t>;
    return ggml().get_type_traits(tensor.type)->toFloat;
}

template <typename Bits> bool hasNan(const char* data, size_t bytes, Bits infinity) {
    constexpr auto magnitude = static_cast<Bits>(static_cast<Bits>(~Bits{0}) >> 1);
    const auto* values = reinterpret_cast<const Bits*>(data);
    Bits found = 0;
    for (size_t index = 0; index < bytes / sizeof(Bits); ++index) {
        found |= static_cast<Bits>((values[index] & magnitude) > infinity);
    }
    return found != 0;
}

// The first ranges of the indexes that are marked, as `0-5,7`, ending in a comma if there are more.
std::string packRanges(const std::vector<bool>& marked) {
    constexpr size_t maxLength = 200;
    std::string text;
    for (size_t first = 0, last = 0; first < marked.size(); first = ++last) {
        if (!marked[first]) continue;
        if (!text.empty()) text += ',';
        if (text.size() > maxLength) break;
        while (last + 1 < marked.size() && marked[last + 1]) ++last;
        text += std::to_string(first) + (last > first ? '-' + std::to_string(last) : "");
    }
    return text;
}

// A grid over columns and rows, with a digit from 0 to 9 for the share of each cell that is wrong.
class Picture {
public:
    Picture(size_t tensorColumns, size_t tensorRows)
        : columns(tensorColumns), rows(tensorRows), width(std::min(columns, size_t{64})),
          height(std::min(rows, size_t{32})), cells(width * height) {}

    void add(size_t index, bool isWrong) {
        Cell& cell =
            cells[index / columns * height / rows * width + index % columns * width / columns];
        ++cell.all;
        cell.wrong += isWrong ? 1 : 0;
    }

    void addTo(Json& json) const {
        json.beginArray("picture");
        for (size_t row = 0; row < height; ++row) {
            std::string digits;
            for (size_t column = 0; column < width; ++column) {
                const Cell& cell = cells[row * width + column];
                digits += static_cast<char>('0' + (9 * cell.wrong + cell.all - 1) / cell.all);
            }
            json.text(nullptr, digits);
        }
        json.end();
    }

private:
    struct Cell {
        size_t all = 0;
        size_t wrong = 0;
    };
    size_t columns;
    size_t rows;
    size_t width;
    size_t height;
    std::vector<Cell> cells;
};

double rootMeanSquare(const std::vector<float>& values) {
    double sum = 0;
    for (const double value : values) sum += std::isfinite(value) ? value * value : 0;
    return std::sqrt(sum / static_cast<double>(values.size()));
}

std::string shortDigits(float value) {
    char text[32];
    std::snprintf(text, sizeof text, "%g", value);
    return text;
}

} // namespace

std::vector<float> floatsOf(const Tensor& tensor, const char* data) {
    const TypeTraits& traits = *ggml().get_type_traits(tensor.type);
    const auto convert = converterOf(tensor);
    // A row whose blocks lie side by side is converted in one call.
    const int64_t run = tensor.nb[0] == traits.blockBytes ? tensor.ne[0] : traits.blockElements;
    std::vector<float> values(static_cast<size_t>(ggml().nelements(&tensor)));
    for (size_t index = 0; index < values.size(); index += static_cast<size_t>(run)) {
        size_t offset = 0;
        size_t rest = index;
        for (int dimension = 0; dimension < tensorDimensions; ++dimension) {
            const auto length = static_cast<size_t>(tensor.ne[dimension]);
            const auto block = static_cast<size_t>(dimension == 0 ? traits.blockElements : 1);
            offset += rest % length / block * tensor.nb[dimension];
            rest /= length;
        }
        convert(data + offset, &values[index], run);
    }
    return values;
}

bool isExactMatch(const Tensor& reference, const char* result) {
    const size_t bytes = ggml().nbytes(&reference);
    if (std::memcmp(reference.data, result, bytes) != 0) return false;
    if (reference.type == typeF32) return !hasNan<uint32_t>(result, bytes, 0x7f800000);
    if (hasType(reference, "f16")) return !hasNan<uint16_t>(result, bytes, 0x7c00);
    const std::vector<float> values = floatsOf(reference, result);
    return std::none_of(values.begin(), values.end(), [](float it) { return std::isnan(it); });
}

void addWrongElements(Json& json, const Tensor& reference, const char* result, double tolerance) {
    const std::vector<float> expected = floatsOf(reference, reference.data);
    const std::vector<float> got = floatsOf(reference, result);
    if (expected.empty()) return;
    const double limit = std::sqrt(tolerance) * rootMeanSquare(expected);
    const std::vector<uint64_t> shape(reference.ne, reference.ne + tensorDimensions);
    std::array<std::vector<bool>, tensorDimensions> marked;
    for (size_t dimension = 0; dimension < marked.size(); ++dimension) {
        marked[dimension].resize(shape[dimension]);
    }
    Picture picture(shape[0], expected.size() / shape[0]);
    size_t count = 0;
    size_t first = 0;
    for (size_t index = 0; index < expected.size(); ++index) {
        const bool isRight =
            got[index] == expected[index] || std::abs(got[index] - expected[index]) <= limit;
        picture.add(index, !isRight);
        if (isRight) continue;
        if (count++ == 0) first = index;
        for (size_t dimension = 0, rest = index; dimension < marked.size();
             rest /= shape[dimension++]) {
            marked[dimension][rest % shape[dimension]] = true;
        }
    }
    if (count == 0) return;

    json.beginObject("wrong");
    json.text("tensor", reference.op == opNone ? reference.name : ggml().op_desc(&reference));
    json.numbers("shape", shape);
    json.number("count", count);
    json.beginArray("indexes");
    for (const std::vector<bool>& dimension : marked) json.text(nullptr, packRanges(dimension));
    json.end();
    json.beginObject("first");
    json.number("index", first);
    json.text("got", shortDigits(got[first]));
    json.text("expected", shortDigits(expected[first]));
    json.end();
    picture.addTo(json);
    json.end();
}
