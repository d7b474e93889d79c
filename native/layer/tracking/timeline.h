#pragma once

#include "layer/recorder/pipeline.h"

#include <map>

// The moment when a queue has finished a submission and all before it. Zero is unknown.
struct Point {
    uint64_t queue = 0;
    uint64_t submission = 0;
};
using Points = std::vector<Point>;

// A fence, or a timeline semaphore with the value that it reaches.
struct Signal {
    uint64_t handle = 0;
    uint64_t value = 0;

    bool operator==(const Signal& other) const {
        return handle == other.handle && value == other.value;
    }
};

// The work on one device's queues that has not been seen to finish.
class Timeline {
public:
    Point submit(uint64_t queue, const Pipelines& pipelines, const std::vector<Signal>& signals);
    void finish(const Point& point);
    void forget(uint64_t handle);

    Point pointOf(const Signal& signal);
    // The latest submission of one queue, or of each when it is zero.
    Points ends(uint64_t queue = 0);
    Pipelines unfinishedAt(const Points& points);

    // Makes a queue seem stuck from this point on.
    void stall(const Point& point);
    bool isStalled(const Point& point);

private:
    struct Queue {
        uint64_t latest = 0;
        uint64_t stalledFrom = UINT64_MAX;
        std::map<uint64_t, Pipelines> unfinished;
    };

    std::mutex mutex;
    std::map<uint64_t, Queue> queues;
    // By handle, then by value.
    std::map<uint64_t, std::map<uint64_t, Point>> signalled;
};
