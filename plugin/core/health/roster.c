#include "core/health/roster.h"

#include <stdlib.h>
#include <string.h>

#include "core/config/text.h"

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
