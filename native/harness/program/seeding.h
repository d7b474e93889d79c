#pragma once

// The program has no seed, and spends a third of its time on making inputs. This gives it both.

#include "harness/random.h"
#include "harness/runner/mirror.h"

// Where a thread's inputs go, and the seed that they follow from.
struct InputTarget {
    Random random;
    // With none they go straight to the GPU, and repeat every few megabytes. That suits a timing.
    Mirror* mirror;
};

// While one is set, all of the program's randomness on this thread is drawn from it.
void setInputTarget(InputTarget* target);

// Puts `fillUniform` in the place of the program's `init_tensor_uniform`, if that can be found and
// does what its name says. Otherwise inputs are made as slowly as ever, and follow no seed.
bool replaceUniformInputs();
