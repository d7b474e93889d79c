#pragma once

// The program's own functions, which it calls directly and no preloaded library can hook.

// The address of the one with this linker's name, or null if the program is stripped or has none.
void* findProgramFunction(const char* symbol);

// Makes every call of one function jump to another. False where the system forbids it.
bool redirect(void* function, const void* replacement);
