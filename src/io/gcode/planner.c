/* The look-ahead motion planner. */
#include <math.h>

#include "io/gcode/gcode.h"

static double get_cruise_speed(const ams_gcode_move *move, double speed_factor) {
    return AMS_MIN(move->feed_rate * speed_factor, (double)move->max_speed);
}

/* The speed after accelerating from `speed` over the whole move. */
static double accelerate(const ams_gcode_move *move, double speed) {
    return sqrt(speed * speed + 2.0 * move->acceleration * move->length);
}

static double compute_duration(const ams_gcode_move *move, double entry, double cruise,
                               double exit) {
    const double a = move->acceleration, ends = (entry * entry + exit * exit) / 2;
    const double peak = AMS_MIN(cruise, sqrt(a * move->length + ends));
    return (2 * peak - entry - exit) / a + (move->length - (peak * peak - ends) / a) / peak;
}

/* Fills `speeds`, [move_count + 1], with the highest speed at the start of each move from which
 * every later corner can still be taken. */
static void plan_backward(const ams_gcode *gcode, double speed_factor, double *speeds) {
    speeds[gcode->move_count] = 0;
    for (size_t i = gcode->move_count; i-- > 0;) {
        const ams_gcode_move *move = &gcode->moves[i];
        double speed = move->junction_speed;
        if (move->length > 0) {
            speed = AMS_MIN(speed, get_cruise_speed(move, speed_factor));
            speed = AMS_MIN(speed, accelerate(move, speeds[i + 1]));
        }
        if (i > 0 && move[-1].length > 0)
            speed = AMS_MIN(speed, get_cruise_speed(move - 1, speed_factor));
        speeds[i] = speed;
    }
}

double ams_gcode_plan_motion(const ams_gcode *gcode, double speed_factor, double *start_times) {
    const double *speeds = start_times; /* each is overwritten after its last use */
    plan_backward(gcode, speed_factor, start_times);
    double time = 0, entry = speeds[0];
    for (size_t i = 0; i < gcode->move_count; i++) {
        const ams_gcode_move *move = &gcode->moves[i];
        double exit = speeds[i + 1];
        start_times[i] = time;
        time += move->dwell_s;
        if (move->length > 0) {
            exit = AMS_MIN(exit, accelerate(move, entry));
            time += compute_duration(move, entry, get_cruise_speed(move, speed_factor), exit);
        }
        entry = exit;
    }
    start_times[gcode->move_count] = time;
    return time - start_times[gcode->first_timed_move] -
           AMS_GCODE_PAUSE_S * (double)gcode->pause_count;
}
