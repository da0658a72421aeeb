/* What a finished cycle says of the host, beyond its known cards. Pure. */
#ifndef CORE_CYCLE_HOST_JUDGE_H
#define CORE_CYCLE_HOST_JUDGE_H

#include "core/cycle/host.h"

struct host_verdict host_judge(const struct host *host);

#endif
