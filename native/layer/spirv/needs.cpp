#include "layer/spirv/needs.h"

#include "layer/spirv/folding.h"

#include <algorithm>
#include <map>

#include <spirv.h>

namespace {

// What is known of one id.
struct Definition {
    // Of a constant.
    std::optional<uint32_t> value;
    std::vector<uint32_t> parts;
    // Of a type, or of the type that it points to.
    uint64_t bytes = 0;
    bool isBlock = false;
    // Decorations, which come before what they decorate.
    std::optional<uint32_t> specialised;
    std::vector<uint32_t> memberOffsets;
};

// A module defines each type and constant before it uses it, so one pass is enough.
class NeedsReader {
public:
    explicit NeedsReader(const Constants& given) : constants(given) {}

    void read(const Instruction& in) {
        readHeading(in);
        readConstant(in);
        readType(in);
        if (in.opcode() == SpvOpVariable) readVariable(ids[in[1]], in[3]);
    }

    Needs finish() {
        // The built-in takes precedence over either execution mode.
        const std::vector<uint32_t> sizes = sizeBuiltIn != 0 ? ids[sizeBuiltIn].parts : sizeIds;
        for (size_t axis = 0; axis < sizes.size() && axis < needs.workgroupSize.size(); ++axis) {
            needs.workgroupSize[axis] = ids[sizes[axis]].value.value_or(0);
        }
        return needs;
    }

private:
    void readHeading(const Instruction& in) {
        switch (in.opcode()) {
        case SpvOpCapability:
            needs.capabilities.push_back(in[1]);
            break;
        case SpvOpExecutionMode:
        case SpvOpExecutionModeId:
            if (in[2] == SpvExecutionModeLocalSize) needs.workgroupSize = {in[3], in[4], in[5]};
            if (in[2] == SpvExecutionModeLocalSizeId) sizeIds = {in[3], in[4], in[5]};
            break;
        case SpvOpDecorate:
            if (in[2] == SpvDecorationSpecId) ids[in[1]].specialised = givenFor(in[3]);
            if (in[2] == SpvDecorationBlock) ids[in[1]].isBlock = true;
            if (in[2] == SpvDecorationBuiltIn && in[3] == SpvBuiltInWorkgroupSize)
                sizeBuiltIn = in[1];
            break;
        case SpvOpMemberDecorate:
            if (in[3] == SpvDecorationOffset) setOffset(ids[in[1]], in[2], in[4]);
            break;
        default:
            break;
        }
    }

    void readConstant(const Instruction& in) {
        switch (in.opcode()) {
        case SpvOpConstant:
        case SpvOpSpecConstant:
            ids[in[2]].value = ids[in[2]].specialised.value_or(in[3]);
            break;
        case SpvOpConstantTrue:
        case SpvOpSpecConstantTrue:
            ids[in[2]].value = ids[in[2]].specialised.value_or(1) != 0;
            break;
        case SpvOpConstantFalse:
        case SpvOpSpecConstantFalse:
            ids[in[2]].value = ids[in[2]].specialised.value_or(0) != 0;
            break;
        case SpvOpConstantComposite:
        case SpvOpSpecConstantComposite:
            for (size_t part = 3; part < in.length; ++part) ids[in[2]].parts.push_back(in[part]);
            break;
        case SpvOpSpecConstantOp:
            ids[in[2]].value = evaluate(in);
            break;
        default:
            break;
        }
    }

    void readType(const Instruction& in) {
        switch (in.opcode()) {
        case SpvOpTypeBool:
            ids[in[1]].bytes = sizeof(uint32_t);
            break;
        case SpvOpTypeInt:
        case SpvOpTypeFloat:
            ids[in[1]].bytes = in[2] / 8;
            break;
        case SpvOpTypeVector:
        case SpvOpTypeMatrix:
            ids[in[1]].bytes = ids[in[2]].bytes * in[3];
            break;
        case SpvOpTypeArray:
            ids[in[1]].bytes = ids[in[2]].bytes * ids[in[3]].value.value_or(0);
            break;
        case SpvOpTypeStruct:
            readStructure(in);
            break;
        case SpvOpTypePointer:
            ids[in[1]] = ids[in[3]];
            // As a member of another type it is an address, whatever it points to.
            if (in[2] == SpvStorageClassPhysicalStorageBuffer) ids[in[1]].bytes = sizeof(uint64_t);
            break;
        default:
            break;
        }
    }

    void readStructure(const Instruction& in) {
        Definition& type = ids[in[1]];
        for (size_t member = 0; member + 2 < in.length; ++member) {
            const bool isPlaced = member < type.memberOffsets.size();
            const uint64_t offset = isPlaced ? type.memberOffsets[member] : type.bytes;
            type.bytes = std::max(type.bytes, offset + ids[in[member + 2]].bytes);
        }
    }

    void readVariable(const Definition& type, uint32_t storage) {
        if (storage == SpvStorageClassPushConstant) needs.pushConstantBytes = type.bytes;
        if (storage != SpvStorageClassWorkgroup) return;
        // Blocks in shared memory all lie on top of each other.
        needs.sharedBytes =
            type.isBlock ? std::max(needs.sharedBytes, type.bytes) : needs.sharedBytes + type.bytes;
    }

    std::optional<uint32_t> evaluate(const Instruction& in) {
        if (in[3] == SpvOpCompositeExtract) {
            const std::vector<uint32_t>& parts = ids[in[4]].parts;
            return in[5] < parts.size() ? ids[parts[in[5]]].value : std::nullopt;
        }
        uint32_t operands[3] = {};
        for (size_t index = 0; index < std::size(operands) && index + 4 < in.length; ++index) {
            const std::optional<uint32_t> operand = ids[in[index + 4]].value;
            if (!operand) return {};
            operands[index] = *operand;
        }
        return fold(in[3], operands[0], operands[1], operands[2]);
    }

    std::optional<uint32_t> givenFor(uint32_t constantId) const {
        for (size_t index = 0; index < constants.ids.size(); ++index) {
            if (constants.ids[index] == constantId)
                return static_cast<uint32_t>(constants.values[index]);
        }
        return {};
    }

    static void setOffset(Definition& type, uint32_t member, uint32_t offset) {
        // No instruction is long enough to list more members.
        if (member > UINT16_MAX) return;
        if (member >= type.memberOffsets.size()) type.memberOffsets.resize(member + 1);
        type.memberOffsets[member] = offset;
    }

    const Constants& constants;
    std::map<uint32_t, Definition> ids;
    uint32_t sizeBuiltIn = 0;
    std::vector<uint32_t> sizeIds;
    Needs needs;
};

} // namespace

Needs needsOf(const Shader& shader, const Constants& constants) {
    NeedsReader reader(constants);
    shader.forEachInstruction([&](const Instruction& instruction) { reader.read(instruction); });
    return reader.finish();
}
