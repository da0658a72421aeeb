EXTRA_DIST += packaging/collectd-gpu-selftest.spec packaging/debian packaging/gpu-selftest.bash

# bash-completion loads the file that has the command's name.
completiondir = $(datadir)/bash-completion/completions
completion_DATA = completion/gpu-selftest
CLEANFILES += completion/gpu-selftest
completion/gpu-selftest: packaging/gpu-selftest.bash
	$(AM_V_GEN)$(MKDIR_P) completion && cp -f $< $@

dropindir = $(prefix)/lib/systemd/system/collectd.service.d
dist_dropin_DATA = packaging/collectd-after-persistenced.conf

# The kernels take most of a build, so every package takes them from one directory.
.PHONY: kernel-images
kernel-images: $(kernel_images)
if PREBUILT_KERNELS
$(kernel_images): kernels/%: $(KERNELS_FROM)/kernels/%
	$(AM_V_GEN)$(MKDIR_P) kernels && cp -f $< $@
endif

# These need the packages, so "./dev package" runs them and "make check" does not.
EXTRA_DIST += \
	tests/packaging/debian_system.py \
	tests/packaging/packages.py \
	tests/packaging/test_apt.py \
	tests/packaging/test_packages.py \
	tests/packaging/test_portability.py \
	tests/packaging/test_tarball.py
