/* Judges the rates of a cycle's transfers against each pair's baselines and, on a switch, against
 * the host's other pairs. Pure. */
#ifndef CORE_HEALTH_PEER_RATES_H
#define CORE_HEALTH_PEER_RATES_H

#include "core/health/peer/matrix.h"

/* Whether all of the card's links that are up lead to a switch. */
bool matrix_is_switched(const struct peer_matrix *matrix, size_t member);

/* False if the transfer has no rates, or something else may explain low ones. */
bool matrix_judge_speed(const struct peer_matrix *matrix, size_t sender, size_t receiver,
                        struct shortfall *shortfall);

#endif
