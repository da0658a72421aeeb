EXTRA_DIST += packaging/collectd-gpu-selftest.spec packaging/debian packaging/gpu-selftest.bash

# bash-completion loads the file that has the command's name.
completiondir = $(datadir)/bash-completion/completions
completion_DATA = completion/gpu-selftest
CLEANFILES += completion/gpu-selftest
completion/gpu-selftest: packaging/gpu-selftest.bash
	$(AM_V_GEN)$(MKDIR_P) completion && cp -f $< $@

dropindir = $(prefix)/lib/systemd/system/collectd.service.d
dist_dropin_DATA = packaging/collectd-after-persistenced.conf

# These need the packages, so "./dev package" runs them and "make check" does not.
EXTRA_DIST += tests/packaging/test_packages.py
