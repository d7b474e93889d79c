#include "harness/program/functions.h"

#include <cstdint>
#include <cstring>
#include <fstream>
#include <iterator>
#include <vector>

#include <elf.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

namespace {

template <typename Item>
std::vector<Item> readItems(std::ifstream& file, uint64_t offset, uint64_t bytes) {
    std::vector<Item> items(bytes / sizeof(Item));
    file.seekg(static_cast<std::streamoff>(offset));
    file.read(reinterpret_cast<char*>(items.data()), static_cast<std::streamsize>(bytes));
    return items;
}

// The loader lists the program first.
uintptr_t programAddress() {
    uintptr_t address = 0;
    const auto takeFirst = [](dl_phdr_info* info, size_t /*size*/, void* found) {
        *static_cast<uintptr_t*>(found) = info->dlpi_addr;
        return 1;
    };
    dl_iterate_phdr(takeFirst, &address);
    return address;
}

} // namespace

void* findProgramFunction(const char* symbol) {
    std::ifstream file("/proc/self/exe", std::ios::binary);
    const Elf64_Ehdr header = readItems<Elf64_Ehdr>(file, 0, sizeof header)[0];
    const auto sections =
        readItems<Elf64_Shdr>(file, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    for (const Elf64_Shdr& table : sections) {
        if (table.sh_type != SHT_SYMTAB) continue;
        const Elf64_Shdr& strings = sections.at(table.sh_link);
        const auto names = readItems<char>(file, strings.sh_offset, strings.sh_size);
        for (const Elf64_Sym& it : readItems<Elf64_Sym>(file, table.sh_offset, table.sh_size)) {
            if (std::strcmp(&names.at(it.st_name), symbol) != 0) continue;
            // NOLINTNEXTLINE(performance-no-int-to-ptr): a symbol's value is an address.
            return reinterpret_cast<void*>(programAddress() + it.st_value);
        }
    }
    return nullptr;
}

bool redirect(void* function, const void* replacement) {
    // Each jumps to the address that follows it.
#if defined(__x86_64__)
    constexpr uint8_t jump[] = {0xff, 0x25, 0, 0, 0, 0}; // jmp [rip]
#elif defined(__aarch64__)
    constexpr uint32_t jump[] = {0x58000050, 0xd61f0200}; // ldr x16, 8; br x16
#endif
    char* code = static_cast<char*>(function);
    char* end = code + sizeof jump + sizeof replacement;
    char* page = code - reinterpret_cast<uintptr_t>(code) % static_cast<uintptr_t>(getpagesize());
    const auto bytes = static_cast<size_t>(end - page);
    // The code stays executable, so a refusal leaves it as it was.
    if (mprotect(page, bytes, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return false;
    std::memcpy(code, jump, sizeof jump);
    std::memcpy(code + sizeof jump, static_cast<const void*>(&replacement), sizeof replacement);
    __builtin___clear_cache(code, end);
    mprotect(page, bytes, PROT_READ | PROT_EXEC);
    return true;
}
