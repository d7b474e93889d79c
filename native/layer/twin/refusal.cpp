#include "layer/twin/refusal.h"

#include "layer/recorder/recorder.h"
#include "layer/text.h"

bool refuse(const char* what, const std::string& objection) {
    if (objection.empty()) return false;
    say(std::string("the twin refused this ") + what + ": " + objection);
    Event event("refused");
    event.text("what", what);
    event.text("message", objection);
    if (threadNote().compiling != 0) event.number("pipeline", threadNote().compiling);
    return true;
}
