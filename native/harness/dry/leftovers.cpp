#include "harness/dry/leftovers.h"

#include <cstring>

#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

__attribute__((noinline)) void clearStack() {
    char frames[32 << 10];
    std::memset(frames, 0, sizeof frames);
    // Keeps the compiler from dropping a write that nothing reads.
    __asm__ volatile("" : : "r"(frames) : "memory");
}

static bool isMapped(uint64_t address) {
    const auto page = static_cast<uint64_t>(getpagesize());
    unsigned char isResident = 0;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): nothing is read through it.
    return mincore(reinterpret_cast<void*>(address - address % page), 1, &isResident) == 0;
}

// The C library takes it from the kernel's random bytes, and may clear its lowest byte.
static bool isStackCanary(uint64_t word) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number.
    static const uint64_t random = *reinterpret_cast<const uint64_t*>(getauxval(AT_RANDOM));
    return word >> 8 == random >> 8;
}

uint64_t withoutLeftovers(uint64_t word) {
    // The system maps the heap in one region, and libraries and threads' stacks in another. Asking
    // it about every word would take longer than all the rest of a trace.
    static const uint64_t heap = reinterpret_cast<uint64_t>(sbrk(0));
    const auto isNear = [&](uint64_t region) { return (word >> 32) - (region >> 32) + 16 <= 32; };
    const bool mayPoint =
        word >> 32 > 16 && (isNear(heap) || isNear(reinterpret_cast<uint64_t>(&word)));
    return isStackCanary(word) || (mayPoint && isMapped(word)) ? 0 : word;
}
