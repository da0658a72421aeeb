/* Names for GPUs: a UUID, a PCI address, nvidia-smi's index, or a glob on the name or UUID. A name
 * for a card also names its MIG instances. */
#ifndef CORE_CONFIG_SELECTOR_H
#define CORE_CONFIG_SELECTOR_H

#include "protocol/gpu.h"

enum selector_kind { SELECT_UUID, SELECT_PCI, SELECT_INDEX, SELECT_GLOB };

struct selector {
  enum selector_kind kind;
  char text[NAME_SIZE]; /* in canonical spelling */
};

/* False if the text is empty or longer than any name. */
bool selector_parse(const char *text, struct selector *selector);

bool selector_matches(const struct selector *selector, const struct gpu_identity *gpu);

/* A UUID names files and metrics and is pasted into commands, so only letters, digits and hyphens
 * are taken from a driver or a directory. */
bool uuid_is_plain(const char *uuid);

#endif
