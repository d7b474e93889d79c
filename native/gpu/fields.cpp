#include "gpu/fields.h"

#include <cstring>

const void* Field::within(const void* filled) const {
    uint32_t type = 0;
    std::memcpy(&type, filled, sizeof type);
    if (type == structure.type) return static_cast<const char*>(filled) + offset;
    if (type == alias.type) return static_cast<const char*>(filled) + alias.offset;
    return nullptr;
}

Values Field::load(const void* place) const {
    if (size == sizeof(uint64_t)) return {*static_cast<const uint64_t*>(place)};
    const auto* first = static_cast<const uint32_t*>(place);
    return {first, first + count()};
}

void Field::store(void* place, const Values& values) const {
    if (size == sizeof(uint64_t)) {
        *static_cast<uint64_t*>(place) = values[0];
        return;
    }
    for (size_t index = 0; index < count(); ++index) {
        static_cast<uint32_t*>(place)[index] = static_cast<uint32_t>(values[index]);
    }
}

const Field* findField(const std::string& name) {
    for (const Field& field : fields()) {
        if (field.name == name) return &field;
    }
    return nullptr;
}
