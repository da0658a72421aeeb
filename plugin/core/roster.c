#include "core/roster.h"

#include <stdlib.h>
#include <string.h>

#include "core/text.h"

static struct card *find(const struct roster *roster, const char *uuid) {
  for (size_t i = 0; i < roster->count; i++) {
    if (strcmp(roster->cards[i]->history.gpu.uuid, uuid) == 0) {
      return roster->cards[i];
    }
  }
  return NULL;
}

struct card *roster_card(struct roster *roster, const char *uuid, double now) {
  struct card *card = find(roster, uuid);
  if (card) {
    return card;
  }
  struct card **cards = reallocarray(roster->cards, roster->count + 1, sizeof(struct card *));
  if (!cards) {
    return NULL;
  }
  roster->cards = cards;
  card = calloc(1, sizeof *card);
  if (card) {
    TEXT_SET(card->history.gpu.uuid, "%s", uuid);
    card->history.watched_since = now;
    card->settings = config_for_gpu(roster->config, &card->history.gpu);
    cards[roster->count++] = card;
  }
  return card;
}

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

static int compare_cards(const void *left, const void *right) {
  const struct gpu_identity *a = &(*(struct card *const *)left)->history.gpu;
  const struct gpu_identity *b = &(*(struct card *const *)right)->history.gpu;
  if (a->index != b->index) {
    return a->index < b->index ? -1 : 1;
  }
  return strcmp(a->uuid, b->uuid);
}

void roster_tidy(struct roster *roster) {
  size_t kept = 0;
  for (size_t i = 0; i < roster->count; i++) {
    if (roster->cards[i]->forgotten) {
      free(roster->cards[i]);
    } else {
      roster->cards[kept++] = roster->cards[i];
    }
  }
  roster->count = kept;
  if (kept > 1) {
    qsort(roster->cards, kept, sizeof(struct card *), compare_cards);
  }
}

size_t roster_count_matches(const struct roster *roster, const struct selector *selector) {
  size_t matches = 0;
  for (size_t i = 0; i < roster->count; i++) {
    matches += selector_matches(selector, &roster->cards[i]->history.gpu);
  }
  return matches;
}

void roster_free(struct roster *roster) {
  for (size_t i = 0; i < roster->count; i++) {
    free(roster->cards[i]);
  }
  free(roster->cards);
  roster->cards = NULL;
  roster->count = 0;
}
