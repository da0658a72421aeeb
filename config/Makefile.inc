EXTRA_DIST += config/gpu_selftest.yaml config/collectd/gpu_selftest.conf.in

exampledir = $(docdir)/examples
collectd_exampledir = $(exampledir)/collectd
dist_collectd_example_DATA = \
	config/collectd/network-central.conf \
	config/collectd/network-host.conf \
	config/collectd/threshold.conf \
	config/collectd/write_graphite.conf \
	config/collectd/write_prometheus.conf
prometheus_exampledir = $(exampledir)/prometheus
dist_prometheus_example_DATA = \
	config/prometheus/gpu_selftest.rules.test.yml \
	config/prometheus/gpu_selftest.rules.yml \
	config/prometheus/prometheus.yml
grafana_exampledir = $(exampledir)/grafana
dist_grafana_example_DATA = config/grafana/gpu_selftest.json

# Sites copy a hook to wherever they keep theirs, so each is installed as one file, with the parts of
# lib/ that it uses. Minimal systems leave out the manual's folder, hence the two places.
slurm_hooks = slurm/epilog.sh slurm/health-check.sh slurm/prolog.sh
slurm_library = config/slurm/lib/commands.sh config/slurm/lib/drain.sh \
	config/slurm/lib/job_gpus.sh config/slurm/lib/pause.sh
slurmdir = $(datadir)/gpu-selftest/slurm
slurm_SCRIPTS = $(slurm_hooks)
slurm_exampledir = $(exampledir)/slurm
slurm_example_SCRIPTS = $(slurm_hooks)
EXTRA_DIST += $(addprefix config/,$(slurm_hooks)) $(slurm_library)
CLEANFILES += $(slurm_hooks)
$(slurm_hooks): slurm/%: config/slurm/% $(slurm_library) scripts/join-hook.awk Makefile
	$(AM_V_GEN)$(MKDIR_P) slurm && $(AWK) -v bindir='$(bindir)' -v directory='$(<D)' \
		-f $(srcdir)/scripts/join-hook.awk $< >$@.new && chmod +x $@.new && mv $@.new $@

noinst_DATA = gpu_selftest.conf
CLEANFILES += gpu_selftest.conf
gpu_selftest.conf: config/collectd/gpu_selftest.conf.in Makefile
	$(AM_V_GEN)$(SED) 's|[@]collectdconfdir@|$(collectdconfdir)|' $< >$@

# Operators edit these two, so installing never replaces one and uninstalling keeps a changed one.
configuration_files = gpu_selftest.conf $(srcdir)/config/gpu_selftest.yaml

.PHONY: install-configuration uninstall-configuration
install-configuration: gpu_selftest.conf
	$(MKDIR_P) '$(DESTDIR)$(collectdconfdir)' '$(DESTDIR)$(localstatedir)/lib/collectd/gpu_selftest'
	for file in $(configuration_files); do \
		installed='$(DESTDIR)$(collectdconfdir)'/$${file##*/}; \
		test -e "$$installed" || $(INSTALL_DATA) $$file "$$installed" || exit; \
	done

uninstall-configuration: gpu_selftest.conf
	for file in $(configuration_files); do \
		installed='$(DESTDIR)$(collectdconfdir)'/$${file##*/}; \
		if cmp -s $$file "$$installed"; then rm "$$installed"; fi; \
	done
