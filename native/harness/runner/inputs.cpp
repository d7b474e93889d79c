#include "harness/runner/inputs.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <tuple>
#include <vector>

namespace {

// Quantising is what makes inputs costly, so a tensor's blocks are drawn from a pool. The pool is
// cut into pages, each made when it is first drawn from, so that a small run pays for little.
class BlockPool {
public:
    BlockPool(int32_t ofType, float from, float to)
        : type(ofType), traits(*ggml().get_type_traits(ofType)), min(from), max(to),
          pageBlocks(pageElements / static_cast<size_t>(traits.blockElements)) {}

    // Runs of any length from any place, so that no stride meets the same values again.
    void draw(char* data, size_t blocks, Random& random) {
        while (blocks > 0) {
            const size_t first = random.below(pageBlocks);
            const size_t count = std::min(blocks, 1 + random.below(pageBlocks - first));
            const char* from = page(random.below(pageCount)) + first * traits.blockBytes;
            data = std::copy_n(from, count * traits.blockBytes, data);
            blocks -= count;
        }
    }

private:
    static constexpr size_t pageElements = 2048;
    static constexpr size_t pageCount = 128;

    struct Page {
        std::once_flag made;
        std::vector<char> bytes;
    };

    const char* page(size_t number) {
        Page& it = pages[number];
        std::call_once(it.made, [&] {
            std::vector<float> values(pageElements);
            Random(number).fill(values.data(), values.size(), min, max);
            // The test program quantises half of its tensors with an importance matrix of ones.
            const std::vector<float> ones(pageElements, 1.0F);
            const bool weighted = number % 2 == 0 || ggml().quantize_requires_imatrix(type);
            it.bytes.resize(pageBlocks * traits.blockBytes);
            ggml().quantize_chunk(type, values.data(), it.bytes.data(), 0,
                                  static_cast<int64_t>(pageBlocks), traits.blockElements,
                                  weighted ? ones.data() : nullptr);
        });
        return it.bytes.data();
    }

    int32_t type;
    const TypeTraits& traits;
    float min;
    float max;
    size_t pageBlocks;
    Page pages[pageCount];
};

BlockPool& poolOf(int32_t type, float min, float max) {
    static std::mutex mutex;
    static std::map<std::tuple<int32_t, float, float>, BlockPool> pools;
    const std::lock_guard lock(mutex);
    return pools.try_emplace({type, min, max}, type, min, max).first->second;
}

// Up to this many elements, a type with no blocks is converted from fresh values.
constexpr size_t freshElements = 1 << 16;

// To quantise to these, each process must first spend up to ten seconds on a table.
bool isCodebookType(std::string_view name) {
    const std::string_view family = name.substr(0, 3);
    return family == "iq1" || family == "iq2" || family == "iq3";
}

// Any bits are valid indexes into a codebook. The mask keeps every 16-bit scale below 2.
void fillAnyBlocks(std::vector<char>& bytes, Random& random) {
    for (size_t offset = 0; offset < bytes.size(); offset += sizeof(uint64_t)) {
        const uint64_t bits = random.next() & 0xbfffbfffbfffbfff;
        std::memcpy(&bytes[offset], &bits, std::min(sizeof bits, bytes.size() - offset));
    }
}

} // namespace

void fillUniform(char* data, int32_t type, int64_t elements, float min, float max, Random& random) {
    const TypeTraits& traits = *ggml().get_type_traits(type);
    const auto blocks = static_cast<size_t>(elements / traits.blockElements);
    const size_t bytes = blocks * traits.blockBytes;
    const bool isFloatOrInteger = type == typeF32 || (traits.name[0] == 'i' && !traits.isQuantized);
    if (isFloatOrInteger) {
        // The test program gives integers the bits of floats too.
        const size_t words = bytes / sizeof(float);
        random.fill(reinterpret_cast<float*>(data), words, min, max);
        const uint64_t rest = random.next();
        std::memcpy(data + words * sizeof(float), &rest, bytes % sizeof(float));
    } else if (traits.blockElements == 1 && blocks <= freshElements) {
        std::vector<float> values(blocks);
        random.fill(values.data(), blocks, min, max);
        ggml().quantize_chunk(type, values.data(), data, 0, 1, elements, nullptr);
    } else {
        poolOf(type, min, max).draw(data, blocks, random);
    }
}

void uploadUniform(Tensor& tensor, float min, float max, Random& random) {
    constexpr size_t pieceBytes = size_t{4} << 20;
    const TypeTraits& traits = *ggml().get_type_traits(tensor.type);
    const auto blocks = static_cast<size_t>(ggml().nelements(&tensor) / traits.blockElements);
    // A multiple of 256 blocks keeps every offset aligned.
    const size_t pieceBlocks = std::min(blocks, pieceBytes / traits.blockBytes / 256 * 256);
    std::vector<char> piece(pieceBlocks * traits.blockBytes);
    const int64_t elements = static_cast<int64_t>(pieceBlocks) * traits.blockElements;
    if (isCodebookType(traits.name))
        fillAnyBlocks(piece, random);
    else
        fillUniform(piece.data(), tensor.type, elements, min, max, random);
    const size_t bytes = blocks * traits.blockBytes;
    for (size_t offset = 0; offset < bytes; offset += piece.size()) {
        const size_t length = std::min(piece.size(), bytes - offset);
        ggml().backend_tensor_set(&tensor, piece.data(), offset, length);
    }
}
