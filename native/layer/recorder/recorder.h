#pragma once

#include "layer/platform/platform.h"
#include "json/json.h"

#include <chrono>

using Clock = std::chrono::steady_clock;

uint64_t millisecondsIn(Clock::duration duration);

// Submissions, waits and allocations past this many are recorded only when they matter.
constexpr uint64_t recordedInFull = 1000;

// Until this is called, and if the folder can't be written, nothing is recorded.
void startRecording(const std::string& folder);

// Empty when nothing is recorded.
std::string recordingPath(const std::string& file);

// This thread's, for the `crash` event.
ThreadNote& threadNote();

// One line of the recording, which is written when this goes out of scope.
class Event : public Json {
public:
    explicit Event(const char* name);
    ~Event();
    Event(const Event&) = delete;
    Event& operator=(const Event&) = delete;
};
