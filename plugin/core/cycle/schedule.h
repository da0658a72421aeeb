/* When cycles start. They fall on multiples of the interval on the wall clock, so that the hosts of
 * a synchronous job all pause at the same moment. */
#ifndef CORE_CYCLE_SCHEDULE_H
#define CORE_CYCLE_SCHEDULE_H

/* A host's fixed offset, at least 0 and under `splay`. */
double schedule_offset(const char *host, double splay);

/* The first start after `now`. */
double schedule_next(double now, double interval, double offset);

/* For how many seconds a drill fails a card: long enough to be read, scraped and evaluated several
 * times over. */
double schedule_drill_hold(double interval, double read_interval);

#endif
