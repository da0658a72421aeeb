#include "core/health/coverage.h"

struct stretch coverage_best(const struct coverage *coverage) {
  return coverage->current.bytes >= coverage->previous.bytes ? coverage->current
                                                             : coverage->previous;
}

static void add_stretch(struct coverage *coverage, struct stretch stretch) {
  struct stretch *current = &coverage->current;
  const uint64_t end = current->offset + current->bytes;
  if (stretch.bytes == 0) {
    return;
  }
  if (!stretch.placed) {
    /* It may lie within what is counted already, so it counts only in place of that. */
    if (stretch.bytes >= coverage_best(coverage).bytes) {
      coverage->previous = stretch;
    }
  } else if (stretch.offset > current->offset && stretch.offset <= end) {
    const uint64_t new_end = stretch.offset + stretch.bytes;
    current->bytes += new_end > end ? new_end - end : 0;
  } else {
    coverage->previous = current->bytes ? *current : coverage->previous;
    *current = stretch;
  }
}

void coverage_take(struct coverage *coverage, const struct window *window) {
  add_stretch(coverage, (struct stretch){window->bytes, window->placed, window->offset, 0});
  coverage->current.placed |= window->placed; /* a window that counts for nothing moves on too */
  coverage->next = window->placed ? window->next : coverage->next;
  coverage->blind = window->blind;
}

void coverage_add(struct coverage *coverage, const struct coverage *reached, double since) {
  struct stretch stretches[] = {reached->previous, reached->current};
  for (struct stretch *each = stretches; each < stretches + 2; each++) {
    each->since = since;
    add_stretch(coverage, *each);
  }
  const bool moved = reached->current.placed;
  coverage->next = moved ? reached->next : coverage->next;
  coverage->blind = reached->blind || (coverage->blind && !moved);
}
