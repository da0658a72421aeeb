/* One YAML document, loaded within limits that make it safe to walk. */
#ifndef CORE_DOCUMENT_H
#define CORE_DOCUMENT_H

#include <stdbool.h>
#include <yaml.h>

enum {
  DOCUMENT_BYTES_MAX = 1 << 20,
  DOCUMENT_DEPTH_MAX = 32,
  DOCUMENT_NODES_MAX = 50000, /* with every alias expanded */
  DOCUMENT_ANCHORS_MAX = 1000,
};

/* The caller sets all but `yaml`. */
struct document {
  const char *name;
  const char *text;
  size_t length;
  char *error;
  size_t error_size;
  yaml_document_t yaml;
};

/* On success the caller deletes `yaml`, which has no root if the text holds only comments. */
bool document_load(struct document *document);

/* Sets the error to "name:line:column: ..." and returns false. */
bool document_fail(struct document *document, yaml_mark_t mark, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

bool node_is_null(const yaml_node_t *node);

#endif
