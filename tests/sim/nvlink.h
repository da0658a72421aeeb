// The simulated cards' NVLinks, as NVML's fields show them.
#pragma once

#include <nvml.h>

#include "spec.h"

namespace sim {

// False if the field is not about NVLink.
bool read_nvlink_field(const Card &card, nvmlFieldValue_t &field);

} // namespace sim
