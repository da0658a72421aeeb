#include "core/cycle/inventory.h"

#include <stdlib.h>
#include <string.h>

#include "core/config/quantity.h"
#include "core/config/selector.h"
#include "core/config/text.h"

static void worsen(struct inventory *inventory, enum inventory_status status, const char *reason) {
  if (status > inventory->status) {
    inventory->status = status;
    TEXT_SET(inventory->reason, "%s", reason);
  }
}

static void add(struct inventory *inventory, const struct gpu_identity *gpu) {
  if (!uuid_is_plain(gpu->uuid) || (gpu->parent_uuid[0] && !uuid_is_plain(gpu->parent_uuid))) {
    worsen(inventory, INVENTORY_ERROR, "the driver lists a GPU with a malformed UUID");
    return;
  }
  struct gpu_identity *gpus = NULL;
  if (inventory->count < INVENTORY_MAX) {
    gpus = reallocarray(inventory->gpus, inventory->count + 1, sizeof *gpus);
  }
  if (!gpus) {
    worsen(inventory, INVENTORY_ERROR, "the driver lists more GPUs than there is room for");
    return;
  }
  gpus[inventory->count++] = *gpu;
  inventory->gpus = gpus;
}

static enum inventory_status status_of(enum problem_kind kind) {
  if (kind == PROBLEM_FAULT || kind == PROBLEM_LOST) {
    return INVENTORY_CARD_FAILED;
  }
  return kind == PROBLEM_DRIVER_MISSING ? INVENTORY_NO_DRIVER : INVENTORY_ERROR;
}

static void on_record(void *context, struct worker *worker, const struct record *record) {
  struct inventory *inventory = context;
  if (!record) {
    worsen(inventory, INVENTORY_ERROR, "the worker sent a line that is no record");
  } else if (record->kind == RECORD_GPU) {
    add(inventory, &record->gpu);
  } else if (record->kind == RECORD_PROBLEM && record->problem.kind != PROBLEM_SKIP) {
    /* A skip is a card in MIG mode with no instance: there is nothing to list, and nothing amiss.
     */
    worsen(inventory, status_of(record->problem.kind), record->problem.text);
  } else if (record->kind == RECORD_END) {
    *(bool *)worker->subject = true;
    worsen(inventory, record->stopped ? INVENTORY_NOT_TAKEN : INVENTORY_COMPLETE, "");
  }
}

void inventory_take(struct inventory *inventory, struct supervisor *supervisor, const char *user,
                    double timeout) {
  memset(inventory, 0, sizeof *inventory);
  bool ended = false;
  struct worker worker = {.request.task = TASK_INVENTORY, .timeout = timeout, .subject = &ended};
  TEXT_SET(worker.request.user, "%s", user);
  supervisor_run(supervisor, &worker, 1, &(struct worker_listener){inventory, on_record, NULL});

  char reason[TEXT_SIZE];
  if (worker.end.ending == ENDING_UNSTARTED) {
    TEXT_SET(reason, "cannot start %s: %s", supervisor->program, strerror(worker.end.start_error));
    worsen(inventory, INVENTORY_ERROR, reason);
  } else if (worker.end.ending == ENDING_EXITED && !ended) {
    TEXT_SET(reason, "%s ended before it had listed the GPUs", supervisor->program);
    worsen(inventory, INVENTORY_ERROR, reason);
  } else if (worker.end.ending == ENDING_BLOCKED ||
             (worker.end.ending == ENDING_TIMED_OUT && inventory->status != INVENTORY_COMPLETE)) {
    TEXT_SET(reason, "the driver hung: it did not list its GPUs within %s",
             quantity_spell(QUANTITY_DURATION, timeout).text);
    worsen(inventory, INVENTORY_HUNG, reason);
  }
}

void inventory_free(struct inventory *inventory) {
  free(inventory->gpus);
  inventory->gpus = NULL;
  inventory->count = 0;
}
