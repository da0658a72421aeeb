unitdir = $(prefix)/lib/systemd/system
dist_unit_DATA = config/systemd/gpu-selftest.timer
unit_DATA = gpu-selftest.service
EXTRA_DIST += config/systemd/gpu-selftest.service.in
CLEANFILES += gpu-selftest.service
gpu-selftest.service: config/systemd/gpu-selftest.service.in Makefile
	$(AM_V_GEN)$(SED) 's|[@]bindir@|$(bindir)|' $< >$@
