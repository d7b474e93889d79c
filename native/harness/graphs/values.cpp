#include "harness/graphs/values.h"

#include "harness/random.h"

#include <cmath>
#include <map>
#include <mutex>

namespace {

// From 0 up to 1.
float unitValue(uint64_t seed, uint64_t index) {
    return static_cast<float>(scramble(seed * goldenRatio + index) >> 40) / (1 << 24);
}

// The numbers of a `fill` line, which `ValueRange` in core/graphs/values.ts explains.
std::vector<float> randomValues(const Fill& fill, uint64_t seed) {
    const auto number = [&](size_t place) { return std::stof(fill.line->words.at(place)); };
    const float min = number(1), max = number(2), step = number(3), decades = number(4);
    const float holes = number(5), hole = number(6);
    const auto tile = static_cast<size_t>(number(7));
    const auto width = static_cast<size_t>(fill.tensor->ne[0]);
    std::vector<float> values(static_cast<size_t>(ggml().nelements(fill.tensor)));
    for (size_t index = 0; index < values.size(); ++index) {
        float value = min + (max - min) * unitValue(seed, index);
        if (step > 0) value = std::round(value / step) * step + 0.0F;
        if (decades > 0) value *= std::pow(10.0F, -decades * unitValue(seed + 1, index));
        const bool isHole = holes > 0 && unitValue(seed + 2, index / width / tile * width +
                                                                 index % width / tile) < holes;
        values[index] = isHole ? hole : value;
    }
    return values;
}

// Each row is the start of its own shuffle of the whole numbers below a limit, times a scale.
std::vector<float> distinctValues(const Fill& fill, uint64_t seed) {
    std::vector<float> deck(std::stoul(fill.line->words.at(1)));
    const float scale = std::stof(fill.line->words.at(2));
    for (size_t card = 0; card < deck.size(); ++card) deck[card] = static_cast<float>(card) * scale;
    std::vector<float> values(static_cast<size_t>(ggml().nelements(fill.tensor)));
    for (size_t index = 0; index < values.size(); ++index) {
        const size_t column = index % static_cast<size_t>(fill.tensor->ne[0]) % deck.size();
        const size_t other = column + scramble(seed * goldenRatio + index) % (deck.size() - column);
        std::swap(deck[column], deck[other]);
        values[index] = deck[column];
    }
    return values;
}

constexpr size_t poolBlocks = 251;

// The quantisers of IQ1 to IQ3 take seconds to set up. Any bits are a valid block of theirs.
void guessBlocks(const TypeTraits& traits, std::vector<char>& pool) {
    Random random(0);
    std::vector<float> values(static_cast<size_t>(traits.blockElements));
    const auto isWithin = [&](float limit) {
        return std::all_of(values.begin(), values.end(),
                           [&](float value) { return std::abs(value) < limit; });
    };
    for (size_t start = 0; start < pool.size();) {
        std::generate_n(&pool[start], traits.blockBytes,
                        [&] { return static_cast<char>(random.next()); });
        traits.toFloat(&pool[start], values.data(), traits.blockElements);
        if (isWithin(2) && !isWithin(0.5F)) start += traits.blockBytes;
    }
}

// The size of the values changes every 16, so that all bits of a block's scales are used.
const std::vector<char>& blocksOfType(int32_t type) {
    static std::mutex mutex;
    static std::map<int32_t, std::vector<char>> pools;
    const std::lock_guard lock(mutex);
    std::vector<char>& pool = pools[type];
    if (!pool.empty()) return pool;
    const TypeTraits& traits = *ggml().get_type_traits(type);
    pool.resize(poolBlocks * traits.blockBytes);
    const std::string_view name = traits.name;
    if (name > "iq1" && name < "iq4") {
        guessBlocks(traits, pool);
        return pool;
    }
    std::vector<float> values(poolBlocks * static_cast<size_t>(traits.blockElements));
    for (size_t index = 0; index < values.size(); ++index) {
        values[index] = (2 * unitValue(1, index) - 1) * (0.1F + unitValue(2, index / 16));
    }
    const std::vector<float> ones(values.size(), 1.0F);
    ggml().quantize_chunk(type, values.data(), pool.data(), 0, poolBlocks, traits.blockElements,
                          ones.data());
    return pool;
}

template <typename Integer> void storeAs(const std::vector<float>& values, char* bytes) {
    std::transform(values.begin(), values.end(), reinterpret_cast<Integer*>(bytes),
                   [](float value) { return static_cast<Integer>(std::floor(value)); });
}

void storeValues(const Tensor& tensor, std::vector<float> values, Jitter jitter, char* bytes) {
    if (hasType(tensor, "i8")) return storeAs<int8_t>(values, bytes);
    if (hasType(tensor, "i16")) return storeAs<int16_t>(values, bytes);
    if (hasType(tensor, "i32")) return storeAs<int32_t>(values, bytes);
    if (hasType(tensor, "i64")) return storeAs<int64_t>(values, bytes);
    for (size_t index = 0; jitter.size != 0 && index < values.size(); ++index) {
        values[index] *= 1 + jitter.size * (2 * unitValue(jitter.seed, index) - 1);
    }
    ggml().quantize_chunk(tensor.type, values.data(), bytes, 0, 1, ggml().nelements(&tensor),
                          nullptr);
}

} // namespace

void writeValues(const Fill& fill, char* data, uint64_t seed, Jitter jitter) {
    const Tensor& tensor = *fill.tensor;
    const TypeTraits& traits = *ggml().get_type_traits(tensor.type);
    const auto blocks = static_cast<size_t>(ggml().nelements(&tensor) / traits.blockElements);
    std::vector<char> bytes(blocks * traits.blockBytes);
    if (traits.blockElements > 1) {
        const std::vector<char>& pool = blocksOfType(tensor.type);
        for (size_t block = 0; block < blocks; ++block) {
            const size_t drawn = scramble(seed * goldenRatio + block) % poolBlocks;
            std::copy_n(&pool[drawn * traits.blockBytes], traits.blockBytes,
                        &bytes[block * traits.blockBytes]);
        }
    } else {
        const auto draw = fill.line->keyword == "shuffle" ? distinctValues : randomValues;
        jitter.seed = scramble(jitter.seed + seed);
        storeValues(tensor, draw(fill, seed), jitter, bytes.data());
    }
    const char* next = bytes.data();
    forEachRun(tensor, [&](size_t offset, size_t length) {
        std::memcpy(data + offset, next, length);
        next += length;
    });
}
