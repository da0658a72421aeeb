# The defect campaign and the opcode benchmark need a GPU. Their tests need none.
check_PROGRAMS += bench/defect-shim.so bench/mock-driver.so
pytest_files += \
	tests/bench/defects/test_campaign.py \
	tests/bench/defects/test_defects.py \
	tests/bench/defects/test_jobs.py \
	tests/bench/defects/test_rewrite.py \
	tests/bench/defects/test_twins.py \
	tests/bench/test_cycles.py \
	tests/bench/test_opcodes.py
EXTRA_DIST += \
	tests/bench/defects/address_defects.py \
	tests/bench/defects/arithmetic.py \
	tests/bench/defects/branches.py \
	tests/bench/defects/campaign.py \
	tests/bench/defects/context.py \
	tests/bench/defects/defects.py \
	tests/bench/defects/exams.py \
	tests/bench/defects/formats.py \
	tests/bench/defects/functions.py \
	tests/bench/defects/images.py \
	tests/bench/defects/job_defects.py \
	tests/bench/defects/jobs.cu \
	tests/bench/defects/jobs.py \
	tests/bench/defects/kinds.py \
	tests/bench/defects/machine.py \
	tests/bench/defects/programs.py \
	tests/bench/defects/ptx.py \
	tests/bench/defects/rewrite.py \
	tests/bench/defects/sample.ptx \
	tests/bench/defects/score.py \
	tests/bench/defects/sharing.py \
	tests/bench/defects/sites.py \
	tests/bench/defects/steering.py \
	tests/bench/defects/table.py \
	tests/bench/defects/words.py \
	tests/bench/opcode_models.py \
	tests/bench/opcodes.py

bench_defect_shim_so_SOURCES = tests/bench/defects/shim.c
bench_defect_shim_so_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
bench_defect_shim_so_CFLAGS = $(UNSANITIZED_CFLAGS)
bench_defect_shim_so_LDFLAGS = -shared
bench_defect_shim_so_LDADD = -ldl

bench_mock_driver_so_SOURCES = tests/bench/defects/mock_driver.c
bench_mock_driver_so_CPPFLAGS = $(AM_CPPFLAGS) $(CUDA_CPPFLAGS)
bench_mock_driver_so_CFLAGS = $(UNSANITIZED_CFLAGS)
bench_mock_driver_so_LDFLAGS = -shared

check_DATA = bench/jobs.ptx
CLEANFILES += bench/jobs.ptx
bench/jobs.ptx: tests/bench/defects/jobs.cu
	@$(MKDIR_P) bench
	$(AM_V_NVCC)$(NVCC) -ptx -arch=compute_90 -std=c++17 -O3 $(NVCCFLAGS) $< -o $@

.PHONY: bench-defects bench-opcodes
bench-defects: all bench/defect-shim.so bench/jobs.ptx
	PATH="$$PATH:$(dir $(NVCC))" python3 -B $(srcdir)/tests/bench/defects/campaign.py . $(DEFECT_FLAGS)
bench-opcodes: all
	PATH="$$PATH:$(dir $(NVCC))" python3 -B $(srcdir)/tests/bench/opcodes.py . $(OPCODE_FLAGS)
