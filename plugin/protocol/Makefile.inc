noinst_LIBRARIES += libprotocol.a
libprotocol_a_SOURCES = \
	plugin/protocol/catalog.c \
	plugin/protocol/catalog.h \
	plugin/protocol/fields.c \
	plugin/protocol/fields.h \
	plugin/protocol/gpu.h \
	plugin/protocol/probe_table.h \
	plugin/protocol/record.c \
	plugin/protocol/record.h \
	plugin/protocol/request.c \
	plugin/protocol/request.h
