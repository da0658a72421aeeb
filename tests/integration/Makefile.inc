EXTRA_DIST += tests/integration/harness.py tests/integration/collectd.supp
