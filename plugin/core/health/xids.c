#include "core/health/xids.h"

#include "core/config/text.h"

enum xid_class xid_class_of(unsigned code) {
  static const struct {
    unsigned first;
    unsigned last;
    enum xid_class class;
  } ranges[] = {
      {13, 13, XID_APPLICATION}, /* an exception in a kernel */
      {31, 31, XID_APPLICATION}, /* a page fault */
      {43, 43, XID_APPLICATION}, /* a channel was stopped */
      {45, 45, XID_APPLICATION}, /* cleanup after an earlier error */
      {68, 68, XID_APPLICATION}, /* the video decoder */
      {48, 48, XID_HARDWARE},    /* ECC */
      {94, 95, XID_HARDWARE},    /* ECC, contained or not */
      {62, 62, XID_HARDWARE},    /* a microcontroller halted */
      {64, 64, XID_HARDWARE},    /* a row remapping failed */
      {119, 120, XID_HARDWARE},  /* the GPU's system processor */
      {140, 140, XID_HARDWARE},  /* unrecovered ECC */
      {143, 143, XID_HARDWARE},  /* initialisation */
      {79, 79, XID_HARDWARE},    /* off the bus */
      {74, 74, XID_HARDWARE},    /* NVLink */
      {144, 150, XID_HARDWARE},  /* NVLink */
  };
  for (size_t i = 0; i < sizeof ranges / sizeof *ranges; i++) {
    if (code >= ranges[i].first && code <= ranges[i].last) {
      return ranges[i].class;
    }
  }
  return XID_OTHER;
}

bool xids_is_new(const struct xids *xids, const struct xid *xid, struct moment now) {
  return xids->boot != now.boot || xid->position > xids->position;
}

void xids_take(struct xids *xids, const struct xid *xid, struct moment now) {
  if (!xids_is_new(xids, xid, now)) {
    return;
  }
  xids->boot = now.boot;
  xids->position = xid->position;
  double age = now.steady > xid->uptime ? now.steady - xid->uptime : 0;
  xids->latest = (struct xid_sighting){.time = now.wall - age, .code = xid->code};
  TEXT_SET(xids->latest.text, "%s", xid->text);
  xids->application += xid_class_of(xid->code) == XID_APPLICATION;
  if (xid_class_of(xid->code) == XID_HARDWARE) {
    xids->hardware++;
    xids->latest_hardware = xids->latest;
  }
}
