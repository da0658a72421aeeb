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
slurm_exampledir = $(exampledir)/slurm
dist_slurm_example_SCRIPTS = config/slurm/health-check.sh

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
