#include "layer/tracking/timeline.h"

#include "layer/recorder/totals.h"

// A program may learn that work has finished in ways that the layer doesn't see.
template <typename Map> static void dropOldest(Map& map) {
    constexpr size_t mostKept = 4096;
    if (map.size() > mostKept) map.erase(map.begin());
}

Point Timeline::submit(uint64_t queue, const Pipelines& pipelines,
                       const std::vector<Signal>& signals) {
    const std::lock_guard lock(mutex);
    const Point point{queue, ++totals.submissions};
    Queue& state = queues[queue];
    state.latest = point.submission;
    if (!pipelines.empty()) state.unfinished[point.submission] = pipelines;
    dropOldest(state.unfinished);
    for (const Signal& signal : signals) {
        auto& values = signalled[signal.handle];
        values[signal.value] = point;
        dropOldest(values);
    }
    return point;
}

void Timeline::finish(const Point& point) {
    const std::lock_guard lock(mutex);
    auto& unfinished = queues[point.queue].unfinished;
    unfinished.erase(unfinished.begin(), unfinished.upper_bound(point.submission));
}

void Timeline::forget(uint64_t handle) {
    const std::lock_guard lock(mutex);
    signalled.erase(handle);
}

Point Timeline::pointOf(const Signal& signal) {
    const std::lock_guard lock(mutex);
    const auto& values = signalled[signal.handle];
    const auto first = values.lower_bound(signal.value);
    return first == values.end() ? Point{} : first->second;
}

Points Timeline::ends(uint64_t queue) {
    const std::lock_guard lock(mutex);
    Points points;
    for (const auto& [id, state] : queues) {
        if (queue == 0 || id == queue) points.push_back({id, state.latest});
    }
    return points;
}

Pipelines Timeline::unfinishedAt(const Points& points) {
    const std::lock_guard lock(mutex);
    Pipelines all;
    for (const Point& point : points) {
        for (const auto& [submission, pipelines] : queues[point.queue].unfinished) {
            if (submission > point.submission) break;
            for (const auto& pipeline : pipelines) addOnce(all, pipeline);
        }
    }
    return all;
}

void Timeline::stall(const Point& point) {
    const std::lock_guard lock(mutex);
    uint64_t& from = queues[point.queue].stalledFrom;
    from = std::min(from, point.submission);
}

bool Timeline::isStalled(const Point& point) {
    const std::lock_guard lock(mutex);
    return point.submission >= queues[point.queue].stalledFrom;
}
