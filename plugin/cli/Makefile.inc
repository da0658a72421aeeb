bin_PROGRAMS += gpu-selftest
gpu_selftest_SOURCES = plugin/cli/main.c
gpu_selftest_LDADD = libcli.a $(core_libs)

# All but main(), so that tests can call the commands.
noinst_LIBRARIES += libcli.a
libcli_a_SOURCES = \
	plugin/cli/control.c \
	plugin/cli/history.c \
	plugin/cli/history.h \
	plugin/cli/incident.c \
	plugin/cli/incident.h \
	plugin/cli/invocation.c \
	plugin/cli/invocation.h \
	plugin/cli/list.c \
	plugin/cli/options.c \
	plugin/cli/options.h \
	plugin/cli/peer_report.c \
	plugin/cli/peer_report.h \
	plugin/cli/prometheus.c \
	plugin/cli/prometheus.h \
	plugin/cli/report.c \
	plugin/cli/report.h \
	plugin/cli/report_json.c \
	plugin/cli/report_lines.c \
	plugin/cli/report_text.c \
	plugin/cli/run.c \
	plugin/cli/soak.c \
	plugin/cli/standing.c \
	plugin/cli/standing.h \
	plugin/cli/status.c \
	plugin/cli/sweep.c \
	plugin/cli/ticket.c \
	plugin/cli/variants.c \
	plugin/cli/variants.h
