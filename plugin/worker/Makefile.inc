# All but main(), so that the tests and benchmarks run the product's own code.
noinst_LIBRARIES += libworker.a
libworker_a_CPPFLAGS = $(worker_cppflags)
libworker_a_SOURCES = \
	plugin/worker/admission.c \
	plugin/worker/admission.h \
	plugin/worker/card.c \
	plugin/worker/card.h \
	plugin/worker/counts.h \
	plugin/worker/cuda_api.c \
	plugin/worker/cuda_api.h \
	plugin/worker/device.c \
	plugin/worker/device.h \
	plugin/worker/floats.h \
	plugin/worker/images.c \
	plugin/worker/images.h \
	plugin/worker/inventory.c \
	plugin/worker/inventory.h \
	plugin/worker/library.h \
	plugin/worker/lifeline.c \
	plugin/worker/lifeline.h \
	plugin/worker/lock.c \
	plugin/worker/lock.h \
	plugin/worker/monotonic.h \
	plugin/worker/numa.c \
	plugin/worker/numa.h \
	plugin/worker/nvml_api.c \
	plugin/worker/nvml_api.h \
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
	plugin/worker/sensors.c \
	plugin/worker/sensors.h \
	plugin/worker/tasks.c \
	plugin/worker/tasks.h \
	plugin/worker/trial.c \
	plugin/worker/trial.h \
	plugin/worker/trial_launch.c \
	plugin/worker/trial_memory.c \
	plugin/worker/trial_private.h \
	plugin/worker/trouble.c \
	plugin/worker/trouble.h \
	plugin/worker/visit.c \
	plugin/worker/visit.h
plugin/worker/libworker_a-images.$(OBJEXT): $(kernel_images)

worker_cppflags = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
worker_libraries = libworker.a libprotocol.a $(JANSSON_LIBS) -ldl -lm

libexec_PROGRAMS += gpu-selftest-worker
gpu_selftest_worker_SOURCES = plugin/worker/main.c
gpu_selftest_worker_CPPFLAGS = $(worker_cppflags)
gpu_selftest_worker_LDADD = $(worker_libraries)
