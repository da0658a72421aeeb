/* The readers of untrusted text, each with its invariant: whatever it accepts, it writes as text
 * that reads back the same. They abort when that fails, and return whether the text was accepted.
 */
#ifndef TESTS_UNIT_FUZZ_TARGETS_H
#define TESTS_UNIT_FUZZ_TARGETS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool fuzz_config(const char *text, size_t length);
bool fuzz_record(const char *text, size_t length);
bool fuzz_state(const char *text, size_t length);

/* For libFuzzer: gives the input to all three. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
