pytest_files += \
	tests/integration/test_plugin.py \
	tests/integration/test_run.py \
	tests/integration/test_usage.py \
	tests/integration/test_verdicts.py
EXTRA_DIST += \
	tests/integration/collectd.supp \
	tests/integration/conftest.py \
	tests/integration/harness.py

# The scale benchmark is built on the harness. It takes some minutes and needs no GPU.
EXTRA_DIST += tests/bench/scale.py
.PHONY: bench-scale
bench-scale: all simulator
	GPU_SELFTEST_BUILD='$(abs_builddir)' python3 -B $(srcdir)/tests/bench/scale.py $(SCALE_FLAGS)
