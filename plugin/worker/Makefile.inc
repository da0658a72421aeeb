# All but main(), so that the tests and benchmarks run the product's own code.
noinst_LIBRARIES += libworker.a
libworker_a_CPPFLAGS = $(worker_cppflags)
libworker_a_SOURCES = \
	plugin/worker/runner/admission.c \
	plugin/worker/runner/admission.h \
	plugin/worker/driver/nvml_card.c \
	plugin/worker/driver/nvml_card.h \
	plugin/worker/runner/counts.h \
	plugin/worker/driver/cuda_api.c \
	plugin/worker/driver/cuda_api.h \
	plugin/worker/driver/device.c \
	plugin/worker/driver/device.h \
	plugin/worker/runner/floats.h \
	plugin/worker/driver/images.c \
	plugin/worker/driver/images.h \
	plugin/worker/driver/inventory.c \
	plugin/worker/driver/inventory.h \
	plugin/worker/driver/library.h \
	plugin/worker/runner/lifeline.c \
	plugin/worker/runner/lifeline.h \
	plugin/worker/runner/lock.c \
	plugin/worker/runner/lock.h \
	plugin/worker/driver/numa.c \
	plugin/worker/driver/numa.h \
	plugin/worker/driver/nvml_api.c \
	plugin/worker/driver/nvml_api.h \
	plugin/worker/probes/bandwidth.c \
	plugin/worker/probes/bandwidth.h \
	plugin/worker/probes/link.c \
	plugin/worker/probes/memory.c \
	plugin/worker/probes/monoid.c \
	plugin/worker/probes/monoid_cases.c \
	plugin/worker/probes/monoid_cases.h \
	plugin/worker/probes/monoid_data.c \
	plugin/worker/probes/monoid_data.h \
	plugin/worker/probes/probes.c \
	plugin/worker/probes/probes.h \
	plugin/worker/probes/screen.c \
	plugin/worker/probes/screen.h \
	plugin/worker/probes/series.c \
	plugin/worker/probes/series.h \
	plugin/worker/probes/sharing.c \
	plugin/worker/probes/sm_arithmetic.c \
	plugin/worker/probes/sm_shared.c \
	plugin/worker/probes/sm_special.c \
	plugin/worker/probes/sm_tensor.c \
	plugin/worker/probes/sums.c \
	plugin/worker/driver/sensors.c \
	plugin/worker/driver/sensors.h \
	plugin/worker/runner/tasks.c \
	plugin/worker/runner/tasks.h \
	plugin/worker/runner/trial.c \
	plugin/worker/runner/trial.h \
	plugin/worker/runner/trial_launch.c \
	plugin/worker/runner/trial_memory.c \
	plugin/worker/runner/trial_private.h \
	plugin/worker/runner/visit.c \
	plugin/worker/runner/visit.h
plugin/worker/driver/libworker_a-images.$(OBJEXT): $(kernel_images)

worker_cppflags = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
worker_libraries = libworker.a libprotocol.a $(JANSSON_LIBS) -ldl -lm

libexec_PROGRAMS += gpu-selftest-worker
gpu_selftest_worker_SOURCES = plugin/worker/main.c
gpu_selftest_worker_CPPFLAGS = $(worker_cppflags)
gpu_selftest_worker_LDADD = $(worker_libraries)
