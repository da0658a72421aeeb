#include "core/cycle/reconcile.h"

#include <string.h>

#include "core/config/text.h"

static struct card *enrol(struct roster *roster, const struct gpu_identity *gpu, double now) {
  struct card *card = roster_card(roster, gpu->uuid, now);
  if (card) {
    card->history.gpu = *gpu;
    card->settings = config_for_gpu(roster->config, gpu);
    card->retired = card->forgotten = false;
  }
  return card;
}

static bool address_is_listed(const struct inventory *inventory, const char *pci) {
  for (size_t i = 0; pci[0] && i < inventory->count; i++) {
    if (strcmp(inventory->gpus[i].pci, pci) == 0) {
      return true;
    }
  }
  return false;
}

static void expect_parent(struct roster *roster, const struct gpu_identity *instance, double now) {
  struct gpu_identity parent = *instance;
  TEXT_SET(parent.uuid, "%s", instance->parent_uuid);
  parent.parent_uuid[0] = '\0';
  enrol(roster, &parent, now);
}

static void weigh_absence(struct roster *roster, struct card *card,
                          const struct inventory *inventory, double now) {
  const struct gpu_identity *gpu = &card->history.gpu;
  bool complete = inventory->status == INVENTORY_COMPLETE;
  bool succeeded = address_is_listed(inventory, gpu->pci);
  bool instance = strncmp(gpu->uuid, "MIG-", 4) == 0;
  if (instance && complete && !succeeded && !card->retired && gpu->parent_uuid[0]) {
    expect_parent(roster, gpu, now);
  }
  card->retired |= instance ? complete : succeeded || (complete && !card->settings.enabled);
  card->forgotten |=
      card->retired && !latch_count(&card->history.latch) && !card->history.damage[0];
}

void roster_reconcile(struct roster *roster, const struct inventory *inventory, double now) {
  size_t known = roster->count;
  for (size_t i = 0; i < known; i++) {
    roster->cards[i]->listed = false;
  }
  for (size_t i = 0; i < inventory->count; i++) {
    struct card *card = enrol(roster, &inventory->gpus[i], now);
    if (card) {
      card->listed = true;
    }
  }
  for (size_t i = 0; i < known; i++) {
    if (!roster->cards[i]->listed) {
      weigh_absence(roster, roster->cards[i], inventory, now);
    }
  }
}
