#include "worker/driver/inventory.h"

#include <string.h>

#include "protocol/problem.h"
#include "worker/driver/nvml_api.h"

struct listing {
  struct nvml_api nvml;
  struct problem problem;
  void (*take)(const struct record *record, void *context);
  void *context;
};

static void give_problem(const struct listing *listing) {
  listing->take(&(struct record){.kind = RECORD_PROBLEM, .problem = listing->problem},
                listing->context);
}

static bool name(struct listing *listing, nvmlDevice_t handle, struct gpu_identity *gpu) {
  if (listing->nvml.nvmlDeviceGetName(handle, gpu->name, sizeof gpu->name) != NVML_SUCCESS) {
    gpu->name[0] = '\0';
  }
  return NVML_CALL(&listing->nvml, &listing->problem, nvmlDeviceGetUUID, handle, gpu->uuid,
                   sizeof gpu->uuid);
}

static bool list_instances(struct listing *listing, nvmlDevice_t board, struct record record) {
  const struct nvml_api *nvml = &listing->nvml;
  unsigned slots = 0;
  if (!NVML_CALL(nvml, &listing->problem, nvmlDeviceGetMaxMigDeviceCount, board, &slots)) {
    return false;
  }
  memcpy(record.gpu.parent_uuid, record.gpu.uuid, UUID_SIZE);
  bool any = false;
  for (unsigned slot = 0; slot < slots; slot++) {
    nvmlDevice_t instance;
    const nvmlReturn_t result = nvml->nvmlDeviceGetMigDeviceHandleByIndex(board, slot, &instance);
    if (result == NVML_ERROR_NOT_FOUND) {
      continue;
    }
    if (!nvml_check(nvml, result, "nvmlDeviceGetMigDeviceHandleByIndex", &listing->problem) ||
        !name(listing, instance, &record.gpu)) {
      return false;
    }
    listing->take(&record, listing->context);
    any = true;
  }
  if (!any) {
    problem_set(&listing->problem, PROBLEM_SKIP, "%s is in MIG mode and has no instance",
                record.gpu.parent_uuid);
    memcpy(listing->problem.pci, record.gpu.pci, PCI_SIZE);
  }
  return any;
}

/* What a vendor asks for. Cards for desktops, and virtual ones, have none of it. */
static void read_numbers(const struct nvml_api *nvml, nvmlDevice_t board,
                         struct gpu_identity *gpu) {
  char text[NAME_SIZE];
  unsigned module = 0;
  if (nvml->nvmlDeviceGetSerial &&
      nvml->nvmlDeviceGetSerial(board, text, sizeof text) == NVML_SUCCESS &&
      text[strspn(text, "0")]) {
    memccpy(gpu->serial, text, 0, sizeof gpu->serial - 1);
  }
  if (nvml->nvmlDeviceGetBoardPartNumber &&
      nvml->nvmlDeviceGetBoardPartNumber(board, text, sizeof text) == NVML_SUCCESS) {
    memccpy(gpu->board_part, text, 0, sizeof gpu->board_part - 1);
  }
  if (nvml->nvmlDeviceGetModuleId && nvml->nvmlDeviceGetModuleId(board, &module) == NVML_SUCCESS) {
    snprintf(gpu->module, sizeof gpu->module, "%u", module);
  }
}

static bool list_card(struct listing *listing, unsigned index, struct record record) {
  const struct nvml_api *nvml = &listing->nvml;
  struct gpu_identity *gpu = &record.gpu;
  nvmlDevice_t board;
  nvmlPciInfo_t pci;
  if (!NVML_CALL(nvml, &listing->problem, nvmlDeviceGetHandleByIndex, index, &board) ||
      !NVML_CALL(nvml, &listing->problem, nvmlDeviceGetPciInfo, board, &pci) ||
      !name(listing, board, gpu)) {
    return false;
  }
  gpu->index = (int)index;
  snprintf(gpu->pci, sizeof gpu->pci, "%04x:%02x:%02x.0", pci.domain, pci.bus, pci.device);
  if (nvml->nvmlDeviceGetVbiosVersion(board, gpu->vbios, sizeof gpu->vbios) != NVML_SUCCESS) {
    gpu->vbios[0] = '\0';
  }
  read_numbers(nvml, board, gpu);
  unsigned mode = NVML_DEVICE_MIG_DISABLE;
  unsigned pending;
  const nvmlReturn_t result = nvml->nvmlDeviceGetMigMode(board, &mode, &pending);
  if (result != NVML_ERROR_NOT_SUPPORTED &&
      !nvml_check(nvml, result, "nvmlDeviceGetMigMode", &listing->problem)) {
    return false;
  }
  if (mode == NVML_DEVICE_MIG_ENABLE) {
    return list_instances(listing, board, record);
  }
  listing->take(&record, listing->context);
  return true;
}

void inventory_list(void (*take)(const struct record *record, void *context), void *context) {
  struct listing listing = {.take = take, .context = context};
  const struct nvml_api *nvml = &listing.nvml;
  if (!nvml_start(&listing.nvml, &listing.problem)) {
    give_problem(&listing);
    return;
  }
  take(&(struct record){RECORD_DRIVER, .driver = nvml->start_seconds}, context);
  struct record record = {.kind = RECORD_GPU};
  if (nvml->nvmlSystemGetDriverVersion(record.gpu.driver, VERSION_SIZE) != NVML_SUCCESS) {
    record.gpu.driver[0] = '\0';
  }
  unsigned count = 0;
  if (!NVML_CALL(nvml, &listing.problem, nvmlDeviceGetCount, &count)) {
    give_problem(&listing);
  }
  for (unsigned index = 0; index < count; index++) {
    if (!list_card(&listing, index, record)) {
      give_problem(&listing);
    }
  }
  nvml->nvmlShutdown();
}
