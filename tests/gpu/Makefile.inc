# The rig and the watch also serve the benchmarks.
check_LIBRARIES += librig.a libsuite.a
librig_a_SOURCES = tests/gpu/rig.c tests/gpu/rig.h tests/gpu/watch.c tests/gpu/watch.h
librig_a_CPPFLAGS = $(worker_cppflags)
tests/gpu/librig_a-rig.$(OBJEXT): kernels/tapped.fatbin
CLEANFILES += kernels/tapped.fatbin kernels/tapped.fatbin.d
TAPPED_GENCODE ?= $(NVCC_GENCODE)
kernels/tapped.fatbin: kernels/portable.cu
	$(AM_V_NVCC)$(kernel_compile) $(TAPPED_GENCODE) -DWITH_TAPS
libsuite_a_SOURCES = tests/gpu/faults.c tests/gpu/programs.c tests/gpu/queueing.c \
	tests/gpu/sizes.c tests/gpu/suite.c tests/gpu/suite.h
libsuite_a_CPPFLAGS = $(worker_cppflags)
suite_libraries = libsuite.a librig.a $(worker_libraries) $(CMOCKA_LIBS)

cmocka_programs += tests/gpu/test_images
tests_gpu_test_images_CPPFLAGS = $(worker_cppflags)
tests_gpu_test_images_LDADD = $(suite_libraries)

# The list is kept in the tree, since a cross build cannot run the program that writes it.
cmocka_programs += tests/gpu/test_variant_catalog
tests_gpu_test_variant_catalog_CPPFLAGS = $(worker_cppflags)
tests_gpu_test_variant_catalog_LDADD = $(suite_libraries)
.PHONY: variant-catalog
variant-catalog: tests/gpu/test_variant_catalog
	tests/gpu/test_variant_catalog --print >$(srcdir)/plugin/protocol/variant_catalog.inc

cmocka_programs += tests/gpu/test_models
tests_gpu_test_models_CPPFLAGS = $(worker_cppflags)
tests_gpu_test_models_CFLAGS = $(AM_CFLAGS) -frounding-math
tests_gpu_test_models_LDADD = $(suite_libraries)

cmocka_programs += tests/gpu/test_operands
tests_gpu_test_operands_CPPFLAGS = $(worker_cppflags)
tests_gpu_test_operands_LDADD = $(worker_libraries) $(CMOCKA_LIBS)

cmocka_programs += tests/gpu/test_admission tests/gpu/test_real tests/gpu/test_simulated
tests_gpu_test_admission_CPPFLAGS = $(worker_cppflags)
tests_gpu_test_admission_LDADD = $(suite_libraries)
cmocka_programs += tests/gpu/test_lock
tests_gpu_test_lock_CPPFLAGS = $(worker_cppflags)
tests_gpu_test_lock_LDADD = $(suite_libraries)
tests_gpu_test_real_CPPFLAGS = $(worker_cppflags)
tests_gpu_test_real_LDADD = $(suite_libraries)
tests_gpu_test_simulated_CPPFLAGS = $(worker_cppflags)
tests_gpu_test_simulated_LDADD = $(suite_libraries)

check_PROGRAMS += tests/gpu/plans
tests_gpu_plans_CPPFLAGS = $(worker_cppflags)
tests_gpu_plans_LDADD = librig.a $(worker_libraries)
pytest_files += tests/gpu/test_plans.py

cmocka_programs += tests/gpu/test_older_cards
tests_gpu_test_older_cards_CPPFLAGS = $(worker_cppflags)
tests_gpu_test_older_cards_LDADD = $(suite_libraries)

# It needs PyTorch, which is too much for every run of the tests. The program is built with them.
check_PROGRAMS += tests/gpu/exact_data
tests_gpu_exact_data_CPPFLAGS = $(worker_cppflags)
tests_gpu_exact_data_LDADD = $(worker_libraries)
EXTRA_DIST += tests/gpu/check_mmasim.py
.PHONY: check-mmasim
check-mmasim: tests/gpu/exact_data$(EXEEXT)
	$(AM_TESTS_ENVIRONMENT) python3 -m pytest -q $(srcdir)/tests/gpu/check_mmasim.py

# The kernels as older cards get them, compiled for the card at hand. That takes minutes, so only
# this target does it; "./dev test" asks for it on a host that has a GPU.
CARD_AT_HAND = $(lastword $(shell echo $(CUDA_ARCHS) | tr , ' '))
older_capabilities = $(shell for c in 75 80 89; do test $$c -ge $(CARD_AT_HAND) || echo $$c; done)
older_images = portable dense programs
.PHONY: older-kernels
older-kernels: kernels/sequences.cuh
	@$(MAKE) $(AM_MAKEFLAGS) $< \
		$(foreach c,$(older_capabilities),$(older_images:%=kernels/older/$c/%.fatbin))
kernels/older/%/dense.fatbin: kernel_flags += -Xptxas=--minnctapersm=1
kernels/older/%.fatbin: $(kernel_sources) kernels/sequences.cuh
	@$(MKDIR_P) $(@D)
	$(AM_V_NVCC)$(NVCC) -fatbin $(kernel_flags) $(NVCCFLAGS) $(srcdir)/kernels/$(*F).cu -o $@ \
		-gencode arch=compute_$(*D),code=sm_$(CARD_AT_HAND)
CLEANFILES += kernels/older/*/*.fatbin

pytest_files += tests/gpu/test_driver_failures.py tests/gpu/test_real_collectd.py \
	tests/gpu/test_disassembly.py tests/gpu/test_narrowing.py tests/gpu/test_runner.py
pytest_files += tests/gpu/test_arm64.py tests/gpu/test_reproducer.py
EXTRA_DIST += tests/gpu/mock_runtime.c tests/gpu/reproducers.py
EXTRA_DIST += tests/gpu/answers.c

check_PROGRAMS += tests/gpu/planter.so
tests_gpu_planter_so_SOURCES = tests/gpu/planter.c tests/gpu/preload.h
tests_gpu_planter_so_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
tests_gpu_planter_so_CFLAGS = $(UNSANITIZED_CFLAGS)
tests_gpu_planter_so_LDFLAGS = -shared
tests_gpu_planter_so_LDADD = -ldl
pytest_files += tests/gpu/test_planted_memory.py
