#include "decision/pareto.h"

static bool is_at_least(const double *a, const double *b, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!(a[i] >= b[i]))
            return false;
    return true;
}

ams_counts ams_pareto_find_front(ams_arena *arena, ams_matrix gains) {
    ams_counts front = {ams_new(arena, size_t, gains.rows), 0};
    for (size_t row = 0; row < gains.rows; row++) {
        const double *own = ams_row(gains, row);
        bool is_dominated = !is_at_least(own, own, gains.cols);
        for (size_t i = front.count; i-- > 0 && !is_dominated;)
            is_dominated = is_at_least(ams_row(gains, front.items[i]), own, gains.cols);
        if (is_dominated)
            continue;
        size_t kept = 0;
        for (size_t i = 0; i < front.count; i++)
            if (!is_at_least(own, ams_row(gains, front.items[i]), gains.cols))
                front.items[kept++] = front.items[i];
        front.items[kept] = row;
        front.count = kept + 1;
    }
    return front;
}

/* After the extremes, each pick is the row farthest from the earlier ones, in the front's ranges.
 */
ams_counts ams_pareto_thin_front(ams_arena *arena, ams_matrix gains, ams_counts front,
                                 size_t count) {
    AMS_SCRATCH(scratch);
    const ams_matrix points = ams_matrix_take(scratch, gains, front.items, front.count);
    ams_counts picks = {ams_new(arena, size_t, front.count), 0};
    double *nearest = ams_matrix_missing(scratch, 1, front.count).at;
    ams_range ranges[AMS_MAX_OBJECTIVES];
    for (size_t j = 0; j < points.cols; j++)
        ranges[j] = ams_matrix_stats(points, j).range;
    for (size_t turn = 0; picks.count < AMS_MIN(count, front.count); turn++) {
        size_t pick = 0;
        for (size_t i = 1; i < front.count; i++)
            if (turn < points.cols ? ams_row(points, i)[turn] > ams_row(points, pick)[turn]
                                   : nearest[i] > nearest[pick])
                pick = i;
        if (nearest[pick] < 0)
            continue;
        picks.items[picks.count++] = front.items[pick];
        for (size_t i = 0; i < front.count; i++) {
            double squared = 0;
            for (size_t j = 0; j < points.cols; j++)
                if (ranges[j].lo < ranges[j].hi)
                    squared += pow((ams_row(points, i)[j] - ams_row(points, pick)[j]) /
                                       (ranges[j].hi - ranges[j].lo),
                                   2);
            nearest[i] = i == pick ? -1 : fmin(nearest[i], squared);
        }
    }
    return picks;
}

/* A box that the point reaches into is split along each objective in turn: the part beyond the
 * point stays, and the rest goes on to the next objective. */
void ams_undominated_region_add_point(ams_arena *arena, ams_undominated_region *region,
                                      const double *point) {
    const size_t objective_count = region->objective_count;
    struct ams_box *boxes = nullptr;
    size_t count = 0;
    for (size_t b = 0; b < region->box_count; b++) {
        struct ams_box rest = region->boxes[b];
        bool overlaps = true;
        for (size_t j = 0; j < objective_count; j++)
            overlaps &= point[j] > rest.lo[j];
        if (!overlaps)
            AMS_APPEND(arena, boxes, count, rest);
        for (size_t j = 0; overlaps && j < objective_count; j++) {
            if (point[j] >= rest.hi[j])
                continue;
            AMS_APPEND(arena, boxes, count, rest);
            boxes[count - 1].lo[j] = rest.hi[j] = point[j];
        }
    }
    region->boxes = boxes;
    region->box_count = count;
}
