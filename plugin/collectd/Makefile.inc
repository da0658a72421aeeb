module_ldflags = -shared -Wl,--version-script=$(srcdir)/plugin/collectd/exports.map
EXTRA_DIST += plugin/collectd/exports.map
