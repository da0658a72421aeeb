libworker_a_SOURCES += \
	plugin/probes/floats.h \
	plugin/probes/link/link.c \
	plugin/probes/memory/bandwidth.c \
	plugin/probes/memory/bandwidth.h \
	plugin/probes/memory/read.c \
	plugin/probes/memory/seeded_array.c \
	plugin/probes/memory/seeded_array.h \
	plugin/probes/memory/write.c \
	plugin/probes/probes.c \
	plugin/probes/probes.h \
	plugin/probes/reductions/dot.c \
	plugin/probes/reductions/monoid.c \
	plugin/probes/reductions/monoid_cases.c \
	plugin/probes/reductions/monoid_cases.h \
	plugin/probes/reductions/monoid_data.c \
	plugin/probes/reductions/monoid_data.h \
	plugin/probes/reductions/sharing.c \
	plugin/probes/reductions/sums.c \
	plugin/probes/sm/reports.c \
	plugin/probes/sm/reports.h \
	plugin/probes/sm/screen.c \
	plugin/probes/sm/screen.h \
	plugin/probes/sm/sm_arithmetic.c \
	plugin/probes/sm/sm_shared.c \
	plugin/probes/sm/sm_special.c \
	plugin/probes/sm/sm_tensor.c
