#include "protocol/skip.h"

const char *const skip_names[SKIP_COUNT] = {
    [SKIP_NONE] = "",
    [SKIP_BUSY] = "busy",
    [SKIP_NO_MEMORY] = "no_memory",
    [SKIP_SETTLING] = "settling",
    [SKIP_YIELDED] = "yielded",
    [SKIP_COMPUTE_MODE] = "compute_mode",
    [SKIP_MPS] = "mps",
    [SKIP_MIG] = "mig",
    [SKIP_LOCKED] = "locked",
    [SKIP_PAUSED] = "paused",
    [SKIP_DISABLED] = "disabled",
    [SKIP_SUSPENDED] = "suspended",
    [SKIP_ABSENT] = "absent",
    [SKIP_UNSUPPORTED] = "unsupported",
    [SKIP_ERROR] = "error",
    [SKIP_NO_PARTNER] = "no_partner",
};
