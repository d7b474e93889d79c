#pragma once

// One function for each command that a script can begin with. docs/internals/harness.md describes
// them.

#include "harness/script.h"

void traceCases(const Script& script);
void runCases(const Script& script);
void compilePipelines(const Script& script);
void runGraphs(const Script& script);
void timeCases(const Script& script);
void listNodes(const Script& script);
void listNames(const Script& script);
void stepThroughModel(const Script& script);
