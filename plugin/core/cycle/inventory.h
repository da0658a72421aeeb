/* The GPUs that the driver lists, asked of a worker under a deadline. */
#ifndef CORE_CYCLE_INVENTORY_H
#define CORE_CYCLE_INVENTORY_H

#include "core/cycle/supervisor.h"

enum { INVENTORY_MAX = 1024 };

/* From the mildest to the gravest. Only a complete inventory proves that a GPU is not listed. */
enum inventory_status {
  INVENTORY_NOT_TAKEN,
  INVENTORY_COMPLETE,
  INVENTORY_ERROR,
  INVENTORY_NO_DRIVER,
  INVENTORY_HUNG,
  INVENTORY_CARD_FAILED, /* a card is too far gone to give its UUID */
};

/* Owns `gpus`. */
struct inventory {
  enum inventory_status status;
  char reason[TEXT_SIZE];
  struct gpu_identity *gpus;
  size_t count;
};

void inventory_take(struct inventory *inventory, struct supervisor *supervisor, const char *user,
                    double timeout);
void inventory_free(struct inventory *inventory);

#endif
