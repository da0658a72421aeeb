if MODULE
plugin_PROGRAMS += gpu_selftest.so
endif
gpu_selftest_so_SOURCES = plugin/collectd/module.c plugin/collectd/publisher.c \
	plugin/collectd/publisher.h
gpu_selftest_so_CPPFLAGS = $(AM_CPPFLAGS) $(COLLECTD_CPPFLAGS)
gpu_selftest_so_LDFLAGS = -shared -Wl,--version-script=$(srcdir)/plugin/collectd/exports.map
gpu_selftest_so_LDADD = $(core_libs)
EXTRA_DIST += plugin/collectd/exports.map
