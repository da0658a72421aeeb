#include "worker/driver/codes.h"

#include <stddef.h>

static const struct code codes[] = {
    /* The card is gone. */
    {15, "GPU_IS_LOST", PROBLEM_LOST, NULL},
    /* The card says so itself. */
    {16, "RESET_REQUIRED", PROBLEM_RESET, NULL},
    /* The card's hardware. */
    {8, "INSUFFICIENT_POWER", PROBLEM_FAULT, "check its power cables"},
    {11, "IRQ_ISSUE", PROBLEM_FAULT, NULL},
    {14, "CORRUPTED_INFOROM", PROBLEM_FAULT, NULL},
    /* What a card that has dropped off the bus gives, and a driver in trouble too. */
    {999, "UNKNOWN", PROBLEM_UNANSWERED, NULL},
    /* Others are using the card. */
    {19, "IN_USE", PROBLEM_SKIP, NULL},
    /* There is no driver. */
    {9, "DRIVER_NOT_LOADED", PROBLEM_DRIVER_MISSING, NULL},
    {12, "LIBRARY_NOT_FOUND", PROBLEM_DRIVER_MISSING, NULL},
    /* The host, or what this process is allowed. */
    {4, "NO_PERMISSION", PROBLEM_ERROR, "a container or a device cgroup may hide the card"},
    {17, "OPERATING_SYSTEM", PROBLEM_ERROR, "a container or a device cgroup may hide the card"},
    {18, "LIB_RM_VERSION_MISMATCH", PROBLEM_ERROR,
     "the driver's library and kernel module differ, as during an upgrade"},
    {10, "TIMEOUT", PROBLEM_ERROR, NULL},
    {20, "MEMORY", PROBLEM_ERROR, NULL},
    {23, "INSUFFICIENT_RESOURCES", PROBLEM_ERROR, NULL},
    {27, "NOT_READY", PROBLEM_ERROR, NULL},
    {28, "GPU_NOT_FOUND", PROBLEM_ERROR, NULL},
    {13, "FUNCTION_NOT_FOUND", PROBLEM_ERROR, NULL},
    {3, "NOT_SUPPORTED", PROBLEM_ERROR, NULL},
    /* A mistake of ours, or of a feature that the worker does not use. */
    {1, "UNINITIALIZED", PROBLEM_ERROR, NULL},
    {2, "INVALID_ARGUMENT", PROBLEM_ERROR, NULL},
    {5, "ALREADY_INITIALIZED", PROBLEM_ERROR, NULL},
    {6, "NOT_FOUND", PROBLEM_ERROR, NULL},
    {7, "INSUFFICIENT_SIZE", PROBLEM_ERROR, NULL},
    {21, "NO_DATA", PROBLEM_ERROR, NULL},
    {22, "VGPU_ECC_NOT_SUPPORTED", PROBLEM_ERROR, NULL},
    {24, "FREQ_NOT_SUPPORTED", PROBLEM_ERROR, NULL},
    {25, "ARGUMENT_VERSION_MISMATCH", PROBLEM_ERROR, NULL},
    {26, "DEPRECATED", PROBLEM_ERROR, NULL},
    {29, "INVALID_STATE", PROBLEM_ERROR, NULL},
    {30, "RESET_TYPE_NOT_SUPPORTED", PROBLEM_ERROR, NULL},
};

struct code nvml_code(int result) {
  for (size_t i = 0; i < sizeof codes / sizeof *codes; i++) {
    if (codes[i].number == result) {
      return codes[i];
    }
  }
  return (struct code){result, "unknown", PROBLEM_ERROR, NULL};
}
