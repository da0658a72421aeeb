kernel_sources = \
	kernels/arithmetic.cuh \
	kernels/arithmetic.h \
	kernels/cuda/platform.cuh \
	kernels/fault.h \
	kernels/kernel.cuh \
	kernels/kernels.cu \
	kernels/memory.cuh \
	kernels/memory.h \
	kernels/mix.h \
	kernels/monoid.cuh \
	kernels/monoid.h \
	kernels/monoid_operators.cuh \
	kernels/pattern.h \
	kernels/reduce.cuh \
	kernels/screen.cuh \
	kernels/screen.h \
	kernels/sharing.cuh \
	kernels/sharing.h \
	kernels/sums.cuh \
	kernels/sums.h \
	kernels/tensor.cuh \
	kernels/tensor.h
kernel_images = kernels/plain.fatbin kernels/injected.fatbin
EXTRA_DIST += $(kernel_sources)
CLEANFILES += $(kernel_images)

# Where a kernel means a fused multiply-add it says so: the host replays its every rounding.
kernel_flags = -std=c++17 -O3 --fmad=false -Xfatbin=-compress-all -I$(srcdir) -I$(srcdir)/kernels/cuda \
	$(if $(filter -Werror,$(WARNING_CFLAGS)),-Werror=all-warnings) -Wno-deprecated-gpu-targets

$(kernel_images): $(kernel_sources)
	@$(MKDIR_P) kernels
	$(AM_V_NVCC)$(NVCC) -fatbin $(NVCC_GENCODE) $(kernel_flags) $(NVCCFLAGS) \
		$(if $(findstring injected,$@),-DWITH_FAULTS) $(srcdir)/kernels/kernels.cu -o $@
