kernel_sources = \
	kernels/cuda/platform.cuh \
	kernels/dense.cu \
	kernels/drill.cu \
	kernels/hopper.cu \
	kernels/injection.h \
	kernels/kernel.cuh \
	kernels/memory/memory.cuh \
	kernels/memory/memory.h \
	kernels/memory/pattern.h \
	kernels/mix.h \
	kernels/peer.cu \
	kernels/peer/reduction.cuh \
	kernels/peer/reduction.h \
	kernels/portable.cu \
	kernels/reduce.cuh \
	kernels/reductions/monoid.cuh \
	kernels/reductions/monoid.h \
	kernels/reductions/monoid_operators.cuh \
	kernels/reductions/sharing.cuh \
	kernels/reductions/sharing.h \
	kernels/reductions/sums.cuh \
	kernels/reductions/sums.h \
	kernels/sm/arithmetic.cuh \
	kernels/sm/arithmetic.h \
	kernels/sm/attention.cuh \
	kernels/sm/attention_wgmma.cuh \
	kernels/sm/bulk.cuh \
	kernels/sm/bulk.h \
	kernels/sm/cargo.cuh \
	kernels/sm/cargo.h \
	kernels/sm/cluster.cuh \
	kernels/sm/cluster.h \
	kernels/sm/copy.cuh \
	kernels/sm/dense.cuh \
	kernels/sm/dense.h \
	kernels/sm/engine.cuh \
	kernels/sm/ensemble.cuh \
	kernels/sm/exchange.cuh \
	kernels/sm/fragments.cuh \
	kernels/sm/instruction.cuh \
	kernels/sm/instruction.h \
	kernels/sm/instructions/convert.h \
	kernels/sm/instructions/forms.cuh \
	kernels/sm/instructions/fp32.h \
	kernels/sm/instructions/fp64.h \
	kernels/sm/instructions/global_atomic.h \
	kernels/sm/instructions/half.h \
	kernels/sm/instructions/integer.h \
	kernels/sm/instructions/shared_atomic.h \
	kernels/sm/instructions/special.h \
	kernels/sm/integers.cuh \
	kernels/sm/layer.cuh \
	kernels/sm/matrix.h \
	kernels/sm/mixed.cuh \
	kernels/sm/mixed.h \
	kernels/sm/mma.cuh \
	kernels/sm/movers.cuh \
	kernels/sm/operands.cuh \
	kernels/sm/operands.h \
	kernels/sm/registers.cuh \
	kernels/sm/registers.h \
	kernels/sm/remote.cuh \
	kernels/sm/scatter.cuh \
	kernels/sm/scatter.h \
	kernels/sm/screen.cuh \
	kernels/sm/screen.h \
	kernels/sm/tensor.cuh \
	kernels/sm/tensor.h \
	kernels/sm/warpgroup.cuh \
	kernels/sm/wgmma.cuh \
	kernels/sm/wgmma_rate.cuh \
	kernels/sm/wgmma_rate.h

# One for each row of plugin/worker/driver/images.h.
kernel_images = kernels/dense.fatbin kernels/portable.fatbin kernels/hopper.fatbin \
	kernels/drill.fatbin kernels/peer.fatbin
EXTRA_DIST += $(kernel_sources)
CLEANFILES += $(kernel_images) $(kernel_images:=.d)

# Where a kernel means a fused multiply-add it says so: the host replays its every rounding.
kernel_flags = -std=c++17 -O3 --fmad=false -Xfatbin=-compress-all -I$(srcdir) -I$(srcdir)/kernels/cuda \
	$(if $(filter -Werror,$(WARNING_CFLAGS)),-Werror=all-warnings) -Wno-deprecated-gpu-targets
kernel_compile = $(NVCC) -fatbin $(kernel_flags) $(NVCCFLAGS) -MMD -MP -MF $@.d $< -o $@

kernel_gencode = $(NVCC_GENCODE)
kernels/hopper.fatbin: kernel_gencode = $(NVCC_GENCODE_HOPPER)
# Each block has an SM to itself. Left to guess, the compiler spills registers to fit a second.
kernels/dense.fatbin: kernel_flags += -Xptxas=--minnctapersm=1

# An image for none of the chosen architectures is an empty file.
kernels/%.fatbin: kernels/%.cu
	@$(MKDIR_P) kernels
	$(AM_V_NVCC)$(if $(kernel_gencode),$(kernel_compile) $(kernel_gencode),: >$@)
-include $(wildcard kernels/*.fatbin.d)
