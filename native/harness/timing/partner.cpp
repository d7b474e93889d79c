#include "harness/timing/partner.h"

#include "harness/report.h"

#include <chrono>
#include <csignal>
#include <stdexcept>
#include <thread>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

namespace {

// A process that waits says so this often, and is then not taken for the one that hangs.
constexpr int heartbeatMilliseconds = 250;
constexpr int retryMilliseconds = 5;

// The other side's code may have put a link or a file in the FIFO's place.
int openFifo(const std::string& path, int access) {
    const int file = open(path.c_str(), access | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    struct stat status {};
    if (file < 0 || (fstat(file, &status) == 0 && S_ISFIFO(status.st_mode))) return file;
    close(file);
    return -1;
}

void reportWaiting() {
    const Report report("waiting");
}

} // namespace

uint64_t nanosecondsNow() {
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    return static_cast<uint64_t>(now.count());
}

Partner::Partner(std::string meetingFolder, bool isBase) : folder(std::move(meetingFolder)) {
    std::signal(SIGPIPE, SIG_IGN);
    const std::string own = folder + (isBase ? "/to-base" : "/to-head");
    const std::string others = folder + (isBase ? "/to-head" : "/to-base");
    if (mkfifo(own.c_str(), S_IRUSR | S_IWUSR) == 0) inbox = openFifo(own, O_RDONLY);
    if (inbox < 0) throw std::runtime_error("the host lets it make no FIFO");
    // A FIFO opens for writing only once it has a reader.
    for (int slept = retryMilliseconds; outbox < 0 && !hasLeft; slept += retryMilliseconds) {
        std::this_thread::sleep_for(std::chrono::milliseconds(retryMilliseconds));
        if (slept % heartbeatMilliseconds == 0) reportWaiting();
        hasLeft = hasEnded();
        outbox = openFifo(others, O_WRONLY);
    }
}

Partner::~Partner() {
    close(inbox);
    close(outbox);
}

std::optional<uint64_t> Partner::meet(uint64_t brought) {
    const uint64_t started = nanosecondsNow();
    uint64_t received = 0;
    hasLeft = hasLeft || write(outbox, &brought, sizeof brought) < 0 || !receive(received);
    waited += nanosecondsNow() - started;
    return hasLeft ? std::nullopt : std::optional(received);
}

// vklab makes this file when either process ends. A FIFO shows that only if it was ever opened.
bool Partner::hasEnded() const {
    return access((folder + "/ended").c_str(), F_OK) == 0;
}

bool Partner::receive(uint64_t& value) const {
    pollfd wanted{inbox, POLLIN, 0};
    while (poll(&wanted, 1, heartbeatMilliseconds) <= 0) {
        if (hasEnded()) return false;
        reportWaiting();
    }
    return read(inbox, &value, sizeof value) == sizeof value;
}
