# Benchmarks need a GPU, cuBLAS and the CUDA runtime, so only "make bench" builds them.
EXTRA_PROGRAMS += bench/alarms bench/flips bench/gpu-time bench/models
EXTRA_DIST += tests/bench/cycles.py tests/bench/job.cu tests/bench/peers.cu tests/bench/peers.h \
	tests/bench/gaps.cu tests/bench/heat.py tests/bench/quiet.py
EXTRA_DIST += tests/bench/beside.py tests/bench/filling_job.py tests/bench/starting_job.py
bench_programs = bench/alarms bench/fingerprint.fatbin bench/fingerprinter.so \
	bench/flips bench/gaps bench/gpu-time bench/models bench/job bench/race
CLEANFILES += $(bench_programs) bench/peers.o

bench_alarms_SOURCES = tests/bench/alarms.c
bench_alarms_CPPFLAGS = $(worker_cppflags)
bench_alarms_LDADD = librig.a $(worker_libraries)
bench_flips_SOURCES = tests/bench/flips.c
bench_flips_CPPFLAGS = $(worker_cppflags)
bench_flips_LDADD = librig.a $(worker_libraries)
bench_models_SOURCES = tests/bench/models.c
bench_models_CPPFLAGS = $(worker_cppflags)
bench_models_LDADD = librig.a $(worker_libraries)
bench_gpu_time_SOURCES = tests/bench/gpu_time.c
bench_gpu_time_CPPFLAGS = $(worker_cppflags)
bench_gpu_time_LDADD = librig.a $(worker_libraries)

peer_compile = $(NVCC) $(NVCC_GENCODE) -std=c++17 -O3 -I$(srcdir) -Xcompiler -fPIC $(NVCCFLAGS)
peer_libraries = -L$(CUDA_LIBDIR) -lcublas -lcudart

EXTRA_PROGRAMS += bench/race
bench_race_SOURCES = tests/bench/race.c
bench_race_CPPFLAGS = $(worker_cppflags)
bench_race_LDFLAGS = -Wl,-rpath,$(CUDA_LIBDIR)
bench_race_LDADD = bench/peers.o librig.a $(worker_libraries) $(peer_libraries) -lstdc++
bench/peers.o: tests/bench/peers.cu tests/bench/peers.h
	@$(MKDIR_P) bench
	$(AM_V_NVCC)$(peer_compile) -c $< -o $@
bench/gaps bench/job: bench/%: tests/bench/%.cu
	@$(MKDIR_P) bench
	$(AM_V_NVCC)$(peer_compile) -cudart none $< $(peer_libraries) -Xlinker -rpath,$(CUDA_LIBDIR) -o $@

EXTRA_PROGRAMS += bench/fingerprinter.so
EXTRA_DIST += tests/bench/fingerprint.cu tests/bench/memory.py tests/bench/pages.py
bench_fingerprinter_so_SOURCES = tests/bench/fingerprint.h tests/bench/fingerprinter.c
bench_fingerprinter_so_CPPFLAGS = $(worker_cppflags)
bench_fingerprinter_so_LDFLAGS = -shared
bench_fingerprinter_so_LDADD = -ldl
bench/fingerprint.fatbin: tests/bench/fingerprint.cu tests/bench/fingerprint.h
	@$(MKDIR_P) bench
	$(AM_V_NVCC)$(peer_compile) -fatbin $< -o $@

.PHONY: bench bench-programs
bench-programs: $(bin_PROGRAMS) $(plugin_PROGRAMS) $(libexec_PROGRAMS) $(bench_programs)
bench: bench-programs
	bench/race
	bench/gpu-time
	python3 $(srcdir)/tests/bench/cycles.py .
	GPU_SELFTEST_BUILD=. python3 -B $(srcdir)/tests/bench/heat.py .
	GPU_SELFTEST_BUILD=. python3 -B $(srcdir)/tests/bench/quiet.py
	GPU_SELFTEST_BUILD=. python3 -B $(srcdir)/tests/bench/beside.py
	bench/flips light 1000 1
	bench/alarms full 1000 1
	GPU_SELFTEST_BUILD=. python3 -B $(srcdir)/tests/bench/memory.py
	bench/models 10 1
	bench/race peer
	$(MAKE) bench-journals
	$(MAKE) bench-compare
