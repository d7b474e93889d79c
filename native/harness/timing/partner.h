#pragma once

#include <cstdint>
#include <optional>
#include <string>

// The other side's process, reached through two FIFOs in a folder that both can see. Only turns
// pass between them. Each reports its own samples, so neither can write the other's.
class Partner {
public:
    // Waits until the other has come, or has ended.
    Partner(std::string meetingFolder, bool isBase);
    Partner(const Partner&) = delete;
    Partner& operator=(const Partner&) = delete;
    ~Partner();

    // Sleeps until the other meets too, and gives what it brought. Nothing once it is gone.
    std::optional<uint64_t> meet(uint64_t brought = 0);

    // All that this process has slept in `meet`.
    uint64_t waitedNanoseconds() const { return waited; }

private:
    bool hasEnded() const;
    bool receive(uint64_t& value) const;

    std::string folder;
    int inbox = -1;
    int outbox = -1;
    bool hasLeft = false;
    uint64_t waited = 0;
};

uint64_t nanosecondsNow();
