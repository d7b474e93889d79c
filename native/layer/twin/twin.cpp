#include "layer/twin/twin.h"

#include "layer/text.h"

#include <cstdio>

namespace {

using Words = std::vector<std::string>;

std::string contentsOf(const std::string& path) {
    constexpr size_t mostBytes = size_t{1} << 20;
    std::FILE* file = std::fopen(path.c_str(), "rb");
    if (!file) throw BadSetting("cannot open " + path);
    std::string text(mostBytes + 1, '\0');
    text.resize(std::fread(text.data(), 1, text.size(), file));
    std::fclose(file);
    if (text.size() > mostBytes) throw BadSetting(path + " is over the limit of 1 MiB");
    return text;
}

bool truthOf(const std::string& text, const std::string& subject) {
    if (text != "0" && text != "1") throw BadSetting("`" + subject + "` must be 0 or 1");
    return text == "1";
}

Values limitOf(const Words& words) {
    const std::string& name = words[1];
    Values values;
    for (size_t index = 2; index < words.size(); ++index)
        values.push_back(wholeNumber(words[index], name));
    return values;
}

void setValues(Twin& twin, const std::string& name, const Values& values) {
    const Field* field = findField(name);
    if (field && field->count() != values.size()) {
        throw BadSetting("`" + name + "` takes " +
                         (field->count() == 1 ? "one number" : "three numbers"));
    }
    twin.values[name] = values;
}

void readTwinLine(Twin& twin, const std::string& line) {
    const Words words = split(line, ' ');
    const std::string& kind = words[0];
    if (kind == "name" && words.size() > 1) {
        twin.name = line.substr(line.find(words[1], kind.size()));
    } else if (kind == "limit" && words.size() > 2) {
        setValues(twin, words[1], limitOf(words));
    } else if (kind == "feature" && words.size() == 3) {
        setValues(twin, words[1], {truthOf(words[2], words[1])});
    } else if (kind == "extension" && words.size() == 3) {
        twin.extensions[words[1]] = truthOf(words[2], words[1]);
    } else if (kind == "other-extensions" && words.size() == 2) {
        twin.hasOtherExtensions = truthOf(words[1], kind);
    } else if (kind == "vendor" && words.size() == 2) {
        twin.vendor = static_cast<uint32_t>(wholeNumber(words[1], kind));
    } else if (kind == "heap" && words.size() == 3 &&
               (words[1] == "device-local" || words[1] == "host")) {
        twin.heaps.push_back({words[1] != "host", wholeNumber(words[2], kind)});
    } else {
        throw BadSetting("cannot read the line `" + line.substr(0, 100) + "`");
    }
}

// A driver may take a shader whose extension was never enabled, so hiding that is not enough.
void takeFeaturesOfLackedExtensions(Twin& twin) {
    for (const Field& field : fields()) {
        const Structure& home = field.structure;
        if (home.coreVersion == notInCore && !twin.hasExtension(home.extension)) {
            twin.values[field.name] = {0};
        }
    }
}

} // namespace

uint64_t Twin::most(const std::string& field, size_t axis) const {
    const auto found = values.find(field);
    return found == values.end() ? UINT64_MAX : found->second[axis];
}

bool Twin::hasExtension(const std::string& extension) const {
    const auto found = extensions.find(extension);
    return found == extensions.end() ? hasOtherExtensions : found->second;
}

Twin readTwin(const std::string& path) {
    Twin twin;
    for (const std::string& line : split(contentsOf(path), '\n')) readTwinLine(twin, line);
    if (twin.name.empty()) throw BadSetting(path + " has no `name`");
    takeFeaturesOfLackedExtensions(twin);
    return twin;
}

void makeDry(Twin& twin) {
    twin.isDry = true;
    const auto size = twin.values.find("subgroupSize");
    if (size == twin.values.end()) return;
    // The device's own range of sizes might not hold it.
    twin.values.emplace("minSubgroupSize", size->second);
    twin.values.emplace("maxSubgroupSize", size->second);
}
