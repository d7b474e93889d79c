#include "harness/dry/names.h"

#include "harness/report.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include <dlfcn.h>
#include <link.h>

namespace {

// Such as `soft_max_f32_wg512`. Each shader's bytes and their number have a symbol too.
bool couldNamePipeline(std::string_view text) {
    const auto endsIn = [&](std::string_view end) { return text.substr(text.rfind('_')) == end; };
    const auto isWordy = [](char it) {
        return (it >= 'a' && it <= 'z') || (it >= '0' && it <= '9') || it == '_';
    };
    return std::count(text.begin(), text.end(), '_') > 1 &&
           std::all_of(text.begin(), text.end(), isWordy) && !endsIn("_data") && !endsIn("_len");
}

struct Library {
    uintptr_t address;
    std::vector<std::string_view> constants;
};

int findConstants(dl_phdr_info* info, size_t /*size*/, void* wanted) {
    auto& library = *static_cast<Library*>(wanted);
    if (info->dlpi_addr != library.address) return 0;
    for (const Elf64_Phdr* it = info->dlpi_phdr; it < info->dlpi_phdr + info->dlpi_phnum; ++it) {
        if (it->p_type != PT_LOAD || (it->p_flags & (PF_R | PF_W)) != PF_R) continue;
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
        library.constants.emplace_back(reinterpret_cast<char*>(library.address + it->p_vaddr),
                                       it->p_filesz);
    }
    return 1;
}

} // namespace

void reportNames(BackendDevice* device) {
    // The registry is a static object of the backend's.
    Dl_info found{};
    if (dladdr(ggml().backend_dev_backend_reg(device), &found) == 0) return;
    Library library{reinterpret_cast<uintptr_t>(found.dli_fbase), {}};
    dl_iterate_phdr(findConstants, &library);
    constexpr size_t shortest = 8;
    constexpr size_t longest = 100;
    for (const std::string_view bytes : library.constants) {
        for (size_t start = 0, end = 0; start < bytes.size(); start = end + 1) {
            for (end = start; end < bytes.size() && bytes[end] != '\0';) ++end;
            const std::string_view text = bytes.substr(start, end - start);
            if (text.size() >= shortest && text.size() <= longest && couldNamePipeline(text))
                Report("name").text("name", std::string(text));
        }
    }
}
