#include "core/health/nvlinks.h"

#include <math.h>
#include <sys/param.h>

#include "core/config/text.h"

static const enum property counted[NVLINK_COUNTERS] = {
    PROPERTY_NVLINK_REPLAYS, PROPERTY_NVLINK_RECOVERIES, PROPERTY_NVLINK_CRC_ERRORS};

static unsigned whole(const struct properties *properties, enum property which) {
  return (unsigned)fmin(fmax(properties->value[which], 0), 1024);
}

/* A sum falls at a reset, but also when a link stops answering, so a fall adds nothing. */
static void take_counters(struct nvlinks *links, const struct properties *properties) {
  for (size_t i = 0; i < NVLINK_COUNTERS; i++) {
    struct nvlink_counter *counter = &links->counters[i];
    double count = properties->value[counted[i]];
    if (properties->known[counted[i]]) {
      links->errors += counter->read ? (uint64_t)fmin(fmax(count - counter->latest, 0), 0x1p40) : 0;
      counter->read = true;
      counter->latest = count;
    }
  }
}

static void take_links(struct nvlinks *links, const struct properties *properties) {
  links->read = true;
  links->up = whole(properties, PROPERTY_NVLINKS_UP);
  links->best = MAX(links->best, links->up);
  if (links->up && properties->known[PROPERTY_NVLINKS_TO_SWITCH]) {
    links->switched = whole(properties, PROPERTY_NVLINKS_TO_SWITCH) == links->up;
    links->direct = !links->switched;
  }
}

void nvlinks_take(struct nvlinks *links, const struct properties *properties) {
  unsigned state = whole(properties, PROPERTY_FABRIC_STATE);
  /* Links come up while the fabric manager takes the card in, as after each boot. */
  bool joining = state == FABRIC_NOT_STARTED || state == FABRIC_IN_PROGRESS;
  if (properties->known[PROPERTY_NVLINKS_UP] && !joining) {
    take_links(links, properties);
  }
  if (properties->known[PROPERTY_FABRIC_STATE] && !joining) {
    links->fabric_status = whole(properties, PROPERTY_FABRIC_STATUS);
    links->fabric_health = whole(properties, PROPERTY_FABRIC_HEALTH);
  }
  take_counters(links, properties);
}

void nvlinks_clear(struct nvlinks *links) {
  links->read = false;
  links->fabric_status = links->fabric_health = 0;
}

void nvlinks_forget_wiring(struct nvlinks *links) {
  links->read = links->switched = links->direct = false;
  links->up = links->best = 0;
}

bool nvlinks_are_missing(const struct nvlinks *links, struct nvlink_siblings siblings) {
  bool excused = siblings.partner_away && links->direct;
  return links->read && !excused && links->up < MAX(links->best, siblings.up);
}

bool nvlinks_fabric_failed(const struct nvlinks *links) {
  return links->fabric_status || links->fabric_health == FABRIC_UNHEALTHY ||
         links->fabric_health == FABRIC_LIMITED;
}

bool nvlinks_count_errors(const struct nvlinks *links) {
  bool any = false;
  for (size_t i = 0; i < NVLINK_COUNTERS; i++) {
    any |= links->counters[i].read;
  }
  return any;
}

void nvlinks_describe(char *buffer, size_t size, const struct nvlinks *links,
                      struct nvlink_siblings siblings) {
  text_add(buffer, size, "NVLink down: %u links are up, where %s %u", links->up,
           links->best >= siblings.up ? "it has had" : "others of its model on the switch have had",
           MAX(links->best, siblings.up));
}

void nvlinks_describe_fabric(char *buffer, size_t size, const struct nvlinks *links) {
  if (links->fabric_status) {
    text_add(buffer, size, "the card could not join the NVLink fabric: NVML error %u",
             links->fabric_status);
  } else {
    text_add(buffer, size, "the NVLink fabric reports %s",
             links->fabric_health == FABRIC_LIMITED ? "limited capacity" : "that it is unhealthy");
  }
}
