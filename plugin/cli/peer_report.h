/* The matrix of the probe peer, in a report. */
#ifndef CLI_PEER_REPORT_H
#define CLI_PEER_REPORT_H

#include "cli/report.h"

/* Prints nothing if no two cards were paired. */
void peer_report_print(const struct report *report);

/* What the card sent to each partner that it was tried with; NULL if there was none. */
json_t *peer_report_json(const struct peer_findings *findings);

#endif
