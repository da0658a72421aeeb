#include "worker/driver/peer_access.h"

bool peer_access_ask(const struct device *first, const struct device *second, bool *possible,
                     struct problem *problem) {
  const struct cuda_api *cuda = &first->cuda;
  int forth = 0;
  int back = 0;
  const bool answered =
      CUDA_CALL(cuda, problem, cuDeviceCanAccessPeer, &forth, first->handle, second->handle) &&
      CUDA_CALL(cuda, problem, cuDeviceCanAccessPeer, &back, second->handle, first->handle);
  *possible = forth && back;
  return answered;
}

static bool let_reach(const struct device *device, const struct device *peer,
                      struct problem *problem) {
  return CUDA_CALL(&device->cuda, problem, cuCtxSetCurrent, device->context) &&
         CUDA_CALL(&device->cuda, problem, cuCtxEnablePeerAccess, peer->context, 0);
}

bool peer_access_enable(const struct device *first, const struct device *second,
                        struct problem *problem) {
  return let_reach(first, second, problem) && let_reach(second, first, problem);
}

static void drain(const struct device *device) {
  if (device->context && device->cuda.cuCtxSetCurrent(device->context) == CUDA_SUCCESS) {
    device->cuda.cuCtxSynchronize();
  }
}

/* A worker that yields has work queued. Were one card's memory freed under the other's kernel, that
 * kernel would fault, and the driver would log an Xid against a sound card. */
void peer_access_leave(struct device *first, struct device *second) {
  drain(first);
  drain(second);
  device_leave(first);
  device_leave(second);
}
