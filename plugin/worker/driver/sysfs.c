#include "worker/driver/sysfs.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define DEVICES "/sys/bus/pci/devices"
#define DRIVERS_VIEW "/proc/driver/nvidia"

enum { NVIDIA = 0x10de, DISPLAY_CLASS = 0x03, LINE_SIZE = 256 };

/* The number after `label` on the first line that starts with it, or `otherwise`. */
static double read_number(const char *directory, const char *name, const char *label,
                          double otherwise) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", directory, name);
  FILE *file = fopen(path, "re");
  if (!file) {
    return otherwise;
  }
  double number = otherwise;
  for (char line[LINE_SIZE]; fgets(line, sizeof line, file);) {
    if (strncmp(line, label, strlen(label)) == 0) {
      char *end = NULL;
      const double found = strtod(line + strlen(label), &end); /* it takes "0x10de" too */
      number = end != line + strlen(label) && found >= 0 && found < 0x1p53 ? found : otherwise;
      break;
    }
  }
  fclose(file);
  return number;
}

static uint64_t read_id(const char *device, const char *name) {
  return (uint64_t)read_number(device, name, "", 0);
}

/* A container is shown the whole bus, but only its own cards' device files; and a device cgroup
 * refuses access to the others'. */
static bool is_hidden(const char *pci) {
  if (access(DRIVERS_VIEW, F_OK) != 0) {
    return false;
  }
  char path[PATH_MAX];
  snprintf(path, sizeof path, DRIVERS_VIEW "/gpus/%s", pci);
  if (access(path, F_OK) != 0) {
    return true;
  }
  /* A dead card may fail to give its information, and must not pass for a hidden one. */
  const double minor = read_number(path, "information", "Device Minor:", -1);
  snprintf(path, sizeof path, "/dev/nvidia%.0f", minor);
  return minor >= 0 && access(path, R_OK | W_OK) != 0;
}

static bool describe(const char *pci, struct bus_device *device) {
  char directory[sizeof DEVICES + PCI_SIZE];
  char path[PATH_MAX];
  snprintf(directory, sizeof directory, DEVICES "/%.*s", PCI_SIZE - 1, pci);
  snprintf(path, sizeof path, "%s/physfn", directory); /* which a virtual function has */
  if (strlen(pci) >= PCI_SIZE || read_id(directory, "vendor") != NVIDIA ||
      read_id(directory, "class") >> 16 != DISPLAY_CLASS || access(path, F_OK) == 0) {
    return false;
  }
  memcpy(device->pci, pci, strlen(pci) + 1);
  char target[PATH_MAX] = "";
  snprintf(path, sizeof path, "%s/driver", directory);
  if (readlink(path, target, sizeof target - 1) > 0) {
    const char *slash = strrchr(target, '/');
    snprintf(device->driver, sizeof device->driver, "%.*s", DRIVER_NAME_SIZE - 1,
             slash ? slash + 1 : target);
  }
  device->hidden = strcmp(device->driver, NVIDIA_DRIVER) == 0 && is_hidden(pci);
  return true;
}

void sysfs_list_gpus(void (*take)(const struct record *record, void *context), void *context) {
  DIR *devices = opendir(DEVICES);
  if (!devices) {
    return;
  }
  for (const struct dirent *entry; (entry = readdir(devices));) {
    struct record record = {RECORD_BUS_DEVICE, .bus_device = {.hidden = false}};
    if (describe(entry->d_name, &record.bus_device)) {
      take(&record, context);
    }
  }
  closedir(devices);
}

static bool is_emulated(const char *port) {
  /* Red Hat's QEMU, VMware, Amazon, Google and Microsoft; then the real chips that QEMU imitates.
   */
  static const uint64_t vendors[] = {0x1b36, 0x15ad, 0x1d0f, 0x1ae0, 0x1414};
  static const uint64_t chips[] = {0x80863420, 0x104c8233};
  const uint64_t vendor = read_id(port, "vendor");
  bool emulated = false;
  for (size_t i = 0; i < sizeof vendors / sizeof *vendors; i++) {
    emulated |= vendor == vendors[i];
  }
  for (size_t i = 0; i < sizeof chips / sizeof *chips; i++) {
    emulated |= (vendor << 16 | read_id(port, "device")) == chips[i];
  }
  return emulated;
}

void sysfs_read_slot(const char *pci, struct properties *properties) {
  static const double gigatransfers[] = {2.5, 5, 8, 16, 32, 64}; /* by generation, from the first */
  char port[PATH_MAX];
  snprintf(port, sizeof port, DEVICES "/%s/..", pci);
  if (!pci[0] || is_emulated(port)) {
    return;
  }
  const double width = read_number(port, "max_link_width", "", 0);
  if (width >= 1 && width <= 32) {
    property_set(properties, PROPERTY_SLOT_WIDTH, width);
  }
  const double speed = read_number(port, "max_link_speed", "", 0);
  for (size_t i = 0; i < sizeof gigatransfers / sizeof *gigatransfers; i++) {
    if (speed == gigatransfers[i]) {
      property_set(properties, PROPERTY_SLOT_GENERATION, (double)i + 1);
    }
  }
}

uint64_t host_available_bytes(void) {
  return (uint64_t)read_number("/proc", "meminfo", "MemAvailable:", 0) << 10;
}
