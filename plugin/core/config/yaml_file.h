/* One YAML document, loaded within limits that make it safe to walk. */
#ifndef CORE_CONFIG_YAML_FILE_H
#define CORE_CONFIG_YAML_FILE_H

#include <stdbool.h>
#include <yaml.h>

enum {
  YAML_BYTES_MAX = 1 << 20,
  YAML_DEPTH_MAX = 32,
  YAML_NODES_MAX = 50000, /* with every alias expanded */
  YAML_ANCHORS_MAX = 1000,
};

/* The caller sets all but `yaml`. */
struct yaml_file {
  const char *name;
  const char *text;
  size_t length;
  char *error;
  size_t error_size;
  yaml_document_t yaml;
};

/* On success the caller deletes `yaml`, which has no root if the text holds only comments. */
bool yaml_file_load(struct yaml_file *file);

/* Sets the error to "name:line:column: ..." and returns false. */
bool yaml_file_fail(struct yaml_file *file, yaml_mark_t mark, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

bool node_is_null(const yaml_node_t *node);

#endif
