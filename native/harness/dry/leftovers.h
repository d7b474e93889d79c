#pragma once

// ggml leaves parts of some push constants unset, so they hold what was on the stack before. These
// two keep that from making the traces of equal builds differ.

#include <cstdint>

// Call it just before ggml computes a graph. What is left on the stack then depends on that graph.
void clearStack();

// Eight bytes of push constants, or zero if they are an address or a secret of this process's.
uint64_t withoutLeftovers(uint64_t word);
