kernel_sources = \
	kernels/cuda/platform.cuh \
	kernels/dense.cu \
	kernels/drill.cu \
	kernels/hopper.cu \
	kernels/injection.h \
	kernels/kernel.cuh \
	kernels/memory/march.cuh \
	kernels/memory/march.h \
	kernels/memory/memory.cuh \
	kernels/memory/memory.h \
	kernels/memory/pattern.h \
	kernels/mix.h \
	kernels/peer.cu \
	kernels/peer/reduction.cuh \
	kernels/peer/reduction.h \
	kernels/portable.cu \
	kernels/programs.cu \
	kernels/reduce.cuh \
	kernels/reductions/monoid.cuh \
	kernels/reductions/monoid.h \
	kernels/reductions/monoid_operators.cuh \
	kernels/reductions/sharing.cuh \
	kernels/reductions/sharing.h \
	kernels/reductions/sums.cuh \
	kernels/reductions/sums.h \
	kernels/sm/frame/dense.cuh \
	kernels/sm/frame/dense.h \
	kernels/sm/frame/heater.cuh \
	kernels/sm/frame/heater.h \
	kernels/sm/frame/screen.cuh \
	kernels/sm/frame/screen.h \
	kernels/sm/frame/walk.cuh \
	kernels/sm/instructions/convert.h \
	kernels/sm/instructions/forms.cuh \
	kernels/sm/instructions/fp32.h \
	kernels/sm/instructions/fp64.h \
	kernels/sm/instructions/global_atomic.h \
	kernels/sm/instructions/half.h \
	kernels/sm/instructions/instruction.cuh \
	kernels/sm/instructions/instruction.h \
	kernels/sm/instructions/integer.h \
	kernels/sm/instructions/operands.cuh \
	kernels/sm/instructions/operands.h \
	kernels/sm/instructions/shared_atomic.h \
	kernels/sm/instructions/special.h \
	kernels/sm/matrix/attention.cuh \
	kernels/sm/matrix/attention_wgmma.cuh \
	kernels/sm/matrix/ensemble.cuh \
	kernels/sm/matrix/layer.cuh \
	kernels/sm/matrix/matrix.h \
	kernels/sm/matrix/mixed.cuh \
	kernels/sm/matrix/mixed.h \
	kernels/sm/matrix/mma.cuh \
	kernels/sm/matrix/warpgroup.cuh \
	kernels/sm/matrix/wgmma.cuh \
	kernels/sm/movement/bulk.cuh \
	kernels/sm/movement/bulk.h \
	kernels/sm/movement/cargo.cuh \
	kernels/sm/movement/cargo.h \
	kernels/sm/movement/cluster.cuh \
	kernels/sm/movement/cluster.h \
	kernels/sm/movement/copy.cuh \
	kernels/sm/movement/engine.cuh \
	kernels/sm/movement/exchange.cuh \
	kernels/sm/movement/fragments.cuh \
	kernels/sm/movement/movers.cuh \
	kernels/sm/movement/registers.cuh \
	kernels/sm/movement/registers.h \
	kernels/sm/movement/remote.cuh \
	kernels/sm/movement/scatter.cuh \
	kernels/sm/movement/scatter.h \
	kernels/sm/programs/assembly.cuh \
	kernels/sm/programs/compose.c \
	kernels/sm/programs/constants.h \
	kernels/sm/programs/elementwise.cuh \
	kernels/sm/programs/execute.cuh \
	kernels/sm/programs/frame.cuh \
	kernels/sm/programs/indexing.cuh \
	kernels/sm/programs/jobs.cuh \
	kernels/sm/programs/ledger.cuh \
	kernels/sm/programs/newton.cuh \
	kernels/sm/programs/programs.h \
	kernels/sm/programs/round.cuh \
	kernels/sm/programs/sequence.cuh \
	kernels/sm/programs/solvers.cuh \
	kernels/sm/programs/steps.h \
	kernels/sm/programs/training.cuh \
	kernels/sm/rates/arithmetic.cuh \
	kernels/sm/rates/arithmetic.h \
	kernels/sm/rates/integers.cuh \
	kernels/sm/rates/loads.cuh \
	kernels/sm/rates/tensor.cuh \
	kernels/sm/rates/tensor.h \
	kernels/sm/rates/wgmma_load.cuh \
	kernels/sm/rates/wgmma_rate.cuh \
	kernels/sm/rates/wgmma_rate.h

# One for each row of plugin/worker/driver/images.h.
kernel_images = kernels/dense.fatbin kernels/portable.fatbin kernels/hopper.fatbin \
	kernels/programs.fatbin kernels/drill.fatbin kernels/peer.fatbin
EXTRA_DIST += $(kernel_sources)
CLEANFILES += $(kernel_images) $(kernel_images:=.d)

# Where a kernel means a fused multiply-add it says so: the host replays its every rounding.
kernel_flags = -std=c++17 -O3 --fmad=false -Xfatbin=-compress-all -I. -I$(srcdir) -I$(srcdir)/kernels/cuda \
	$(if $(filter -Werror,$(WARNING_CFLAGS)),-Werror=all-warnings) -Wno-deprecated-gpu-targets
kernel_compile = $(NVCC) -fatbin $(kernel_flags) $(NVCCFLAGS) -MMD -MP -MF $@.d $< -o $@

kernel_gencode = $(NVCC_GENCODE)
kernels/hopper.fatbin: kernel_gencode = $(NVCC_GENCODE_HOPPER)
# Each block has an SM to itself. Left to guess, the compiler spills registers to fit a second.
kernels/dense.fatbin: kernel_flags += -Xptxas=--minnctapersm=1

# nvcc's host compiler makes programs for this machine, even in a build for another.
kernels/sequences.cuh: kernels/sm/programs/compose.c $(filter %.h,$(kernel_sources))
	@$(MKDIR_P) kernels
	$(AM_V_GEN)$(NVCC) $(NVCCFLAGS) -Wno-deprecated-gpu-targets --no-device-link -cudart none \
		-cudadevrt none -I$(srcdir) $< -o kernels/compose && kernels/compose >$@.new && mv $@.new $@
kernels/programs.fatbin: $(if $(KERNELS_FROM),,kernels/sequences.cuh)
CLEANFILES += kernels/compose kernels/sequences.cuh

# An image for none of the chosen architectures is an empty file.
kernels/%.fatbin: kernels/%.cu
	@$(MKDIR_P) kernels
	$(AM_V_NVCC)$(if $(kernel_gencode),$(kernel_compile) $(kernel_gencode),: >$@)
-include $(wildcard kernels/*.fatbin.d)
