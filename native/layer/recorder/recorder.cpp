#include "layer/recorder/recorder.h"

#include "layer/recorder/totals.h"
#include "layer/text.h"

#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>

namespace {

struct Recording {
    std::string folder;
    AppendOnlyFile events;
    Clock::time_point began = Clock::now();
};

// Never freed: a crash during exit is worth recording too.
const Recording* recording = nullptr;
std::atomic<uint32_t> threadsMet{0};

// Event allocates, and the crash may have come from inside the allocator.
void recordCrash(int signal, const ThreadNote* note) {
    char pipeline[32] = "";
    if (note && note->compiling != 0) {
        std::snprintf(pipeline, sizeof pipeline, R"(,"pipeline": %u)", note->compiling);
    }
    char line[160];
    const int length =
        std::snprintf(line, sizeof line,
                      R"({"event": "crash","at": %)" PRIu64 R"(,"thread": %u,"signal": %d%s})"
                      "\n",
                      millisecondsIn(Clock::now() - recording->began),
                      note ? note->thread : ++threadsMet, signal, pipeline);
    recording->events.append(line, static_cast<size_t>(length));
}

} // namespace

uint64_t millisecondsIn(Clock::duration duration) {
    using std::chrono::milliseconds;
    return static_cast<uint64_t>(std::chrono::duration_cast<milliseconds>(duration).count());
}

void startRecording(const std::string& folder) {
    AppendOnlyFile events;
    if (!events.open(folder + "/events.jsonl")) {
        say("cannot write to " + folder + ", so nothing is recorded");
        return;
    }
    recording = new Recording{folder, events};
    reportCrashes(recordCrash);
    std::atexit(recordTotals);

    Event event("start");
    event.number("format", 1);
    event.number("time", millisecondsIn(std::chrono::system_clock::now().time_since_epoch()));
}

std::string recordingPath(const std::string& file) {
    return recording ? recording->folder + "/" + file : "";
}

ThreadNote& threadNote() {
    thread_local ThreadNote note;
    if (note.thread == 0) {
        note.thread = ++threadsMet;
        leaveNote(&note);
    }
    return note;
}

Event::Event(const char* name) : Json(Layout::oneLine) {
    beginObject();
    text("event", name);
    number("at", recording ? millisecondsIn(Clock::now() - recording->began) : 0);
    number("thread", threadNote().thread);
}

Event::~Event() {
    if (!recording) return;
    end();
    const std::string line = result() + '\n';
    recording->events.append(line.data(), line.size());
}
