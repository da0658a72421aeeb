#include "worker/driver/nvml_card.h"

#include <math.h>
#include <string.h>

#include "protocol/problem.h"

enum { PROCESSES_MAX = 64 };

static bool has_uuid(const struct nvml_card *card, nvmlDevice_t handle, const char *uuid,
                     bool *equal, struct problem *problem) {
  char found[NVML_DEVICE_UUID_V2_BUFFER_SIZE];
  if (!NVML_CALL(&card->nvml, problem, nvmlDeviceGetUUID, handle, found, sizeof found)) {
    return false;
  }
  *equal = strcmp(found, uuid) == 0;
  return true;
}

static bool find_instance(struct nvml_card *card, const char *uuid, struct problem *problem) {
  const struct nvml_api *nvml = &card->nvml;
  unsigned slots = 0;
  if (!NVML_CALL(nvml, problem, nvmlDeviceGetMaxMigDeviceCount, card->board, &slots)) {
    return false;
  }
  bool found = false;
  for (unsigned slot = 0; slot < slots && !found; slot++) {
    if (nvml->nvmlDeviceGetMigDeviceHandleByIndex(card->board, slot, &card->handle) ==
            NVML_SUCCESS &&
        !has_uuid(card, card->handle, uuid, &found, problem)) {
      return false;
    }
  }
  return found || problem_set(problem, PROBLEM_SKIP, "the MIG instance no longer exists");
}

/* By address first, because a search by UUID attaches to every card on the way, hung ones included.
 * Addresses can change at a reboot, so only that search shows that a card is gone. */
static bool find(struct nvml_card *card, const struct gpu_identity *gpu, struct problem *problem) {
  const struct nvml_api *nvml = &card->nvml;
  const bool instance = gpu->parent_uuid[0] != '\0';
  const char *uuid = instance ? gpu->parent_uuid : gpu->uuid;
  const nvmlReturn_t result = nvml->nvmlDeviceGetHandleByPciBusId(gpu->pci, &card->board);
  bool present = false;
  if (result != NVML_ERROR_NOT_FOUND &&
      !(nvml_check(nvml, result, "nvmlDeviceGetHandleByPciBusId", problem) &&
        has_uuid(card, card->board, uuid, &present, problem))) {
    return false;
  }
  if (!present && nvml->nvmlDeviceGetHandleByUUID(uuid, &card->board) != NVML_SUCCESS) {
    return problem_set(problem, PROBLEM_ABSENT, "the driver no longer lists the card at %s",
                       gpu->pci);
  }
  card->handle = card->board;
  return !instance || find_instance(card, gpu->uuid, problem);
}

bool card_open(struct nvml_card *card, const struct gpu_identity *gpu, struct problem *problem) {
  if (!nvml_start(&card->nvml, problem)) {
    return false;
  }
  if (!find(card, gpu, problem)) {
    card_close(card);
    return false;
  }
  return true;
}

void card_close(struct nvml_card *card) {
  card->nvml.nvmlShutdown();
}

/* Containers and MIG can hide processes; their memory still shows. */
static unsigned list_processes(const struct nvml_card *card, nvmlProcessInfo_t *processes) {
  unsigned count = PROCESSES_MAX;
  const nvmlReturn_t result =
      card->nvml.nvmlDeviceGetComputeRunningProcesses(card->handle, &count, processes);
  return result == NVML_SUCCESS || result == NVML_ERROR_INSUFFICIENT_SIZE ? count : 0;
}

static bool under_mps(const struct nvml_card *card, const nvmlProcessInfo_t *processes,
                      unsigned count) {
  unsigned clients = 0;
  if (card->nvml.nvmlDeviceGetMPSComputeRunningProcesses(card->handle, &clients, NULL) ==
      NVML_ERROR_INSUFFICIENT_SIZE) {
    return true;
  }
  for (unsigned i = 0; i < count && i < PROCESSES_MAX; i++) {
    char name[TEXT_SIZE];
    if (card->nvml.nvmlSystemGetProcessName(processes[i].pid, name, sizeof name) == NVML_SUCCESS &&
        strstr(name, "nvidia-cuda-mps-server")) {
      return true;
    }
  }
  return false;
}

static bool is_partitioned(const struct nvml_card *card) {
  unsigned mode;
  unsigned pending;
  return card->handle == card->board &&
         card->nvml.nvmlDeviceGetMigMode(card->board, &mode, &pending) == NVML_SUCCESS &&
         mode == NVML_DEVICE_MIG_ENABLE;
}

bool card_read_load(const struct nvml_card *card, struct load *load, struct problem *problem) {
  const struct nvml_api *nvml = &card->nvml;
  nvmlMemory_v2_t memory = {.version = nvmlMemory_v2};
  nvmlComputeMode_t mode = NVML_COMPUTEMODE_DEFAULT;
  if (!NVML_CALL(nvml, problem, nvmlDeviceGetMemoryInfo_v2, card->handle, &memory) ||
      !NVML_CALL(nvml, problem, nvmlDeviceGetComputeMode, card->board, &mode)) {
    return false;
  }
  nvmlProcessInfo_t processes[PROCESSES_MAX] = {0};
  const unsigned count = list_processes(card, processes);
  *load = (struct load){
      .processes = count,
      .used_bytes = memory.used,
      .free_bytes = memory.free,
      .partitioned = is_partitioned(card),
      .mps = under_mps(card, processes, count),
      .prohibited = mode == NVML_COMPUTEMODE_PROHIBITED,
      .exclusive = mode != NVML_COMPUTEMODE_PROHIBITED && mode != NVML_COMPUTEMODE_DEFAULT,
  };
  return true;
}

bool card_has_company(const struct nvml_card *card) {
  /* Counted, not compared by pid: NVML's pids may be those of another namespace. */
  nvmlProcessInfo_t processes[PROCESSES_MAX];
  return list_processes(card, processes) > 1;
}

double card_share(const struct nvml_card *card) {
  if (card->handle == card->board) {
    return 1;
  }
  const struct nvml_api *nvml = &card->nvml;
  nvmlDeviceAttributes_t instance;
  nvmlMemory_v2_t board = {.version = nvmlMemory_v2};
  unsigned slices = 0;
  if (nvml->nvmlDeviceGetAttributes(card->handle, &instance) != NVML_SUCCESS ||
      nvml->nvmlDeviceGetMemoryInfo_v2(card->board, &board) != NVML_SUCCESS ||
      nvml->nvmlDeviceGetMaxMigDeviceCount(card->board, &slices) != NVML_SUCCESS || slices == 0) {
    return 0;
  }
  /* An instance with few SMs cannot draw all that its memory slices could give. */
  return fmin((double)(instance.memorySizeMB << 20) / (double)board.total,
              (double)instance.computeInstanceSliceCount / slices);
}
