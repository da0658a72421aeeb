#include "core/config/yaml_file.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "core/config/text.h"

static yaml_mark_t mark_at_offset(const char *text, size_t offset) {
  yaml_mark_t mark = {0};
  for (size_t i = 0; i < offset; i++) {
    mark.line += text[i] == '\n';
    mark.column = text[i] == '\n' ? 0 : mark.column + 1;
  }
  return mark;
}

bool yaml_file_fail(struct yaml_file *file, yaml_mark_t mark, const char *format, ...) {
  char cause[MESSAGE_SIZE];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  text_set(file->error, file->error_size, "%s:%zu:%zu: %s", file->name, mark.line + 1,
           mark.column + 1, cause);
  /* Text pasted from a web page has these, and the cause above cannot show them. */
  const char *space = memmem(file->text, file->length, "\xc2\xa0", 2);
  if (space) {
    text_add(file->error, file->error_size, " (line %zu has a non-breaking space)",
             mark_at_offset(file->text, (size_t)(space - file->text)).line + 1);
  }
  return false;
}

bool node_is_null(const yaml_node_t *node) {
  if (node->type != YAML_SCALAR_NODE || node->data.scalar.style != YAML_PLAIN_SCALAR_STYLE) {
    return false;
  }
  const char *text = (const char *)node->data.scalar.value;
  return !text[0] || strcmp(text, "~") == 0 || strcasecmp(text, "null") == 0;
}

static bool fail_too_deep(struct yaml_file *file, yaml_mark_t mark) {
  return yaml_file_fail(file, mark, "nested more than %d levels deep, or an alias refers to itself",
                        YAML_DEPTH_MAX);
}

static bool fail_too_many(struct yaml_file *file, yaml_mark_t mark) {
  return yaml_file_fail(file, mark, "more than %d values once aliases are expanded",
                        YAML_NODES_MAX);
}

/* libyaml's loader takes time quadratic in depth, anchors and directives, so those are counted in
 * the tokens first. Syntax errors are left for the loader to describe. */
static bool screen_tokens(struct yaml_file *file, yaml_parser_t *parser) {
  int depth = 0;
  int anchors = 0;
  int values = 0;
  yaml_token_t token;
  while (yaml_parser_scan(parser, &token) && token.type != YAML_NO_TOKEN) {
    yaml_token_type_t type = token.type;
    yaml_mark_t mark = token.start_mark;
    yaml_token_delete(&token);
    depth += type == YAML_BLOCK_SEQUENCE_START_TOKEN || type == YAML_BLOCK_MAPPING_START_TOKEN ||
             type == YAML_FLOW_SEQUENCE_START_TOKEN || type == YAML_FLOW_MAPPING_START_TOKEN;
    depth -= depth > 0 && (type == YAML_BLOCK_END_TOKEN || type == YAML_FLOW_SEQUENCE_END_TOKEN ||
                           type == YAML_FLOW_MAPPING_END_TOKEN);
    anchors += type == YAML_ANCHOR_TOKEN || type == YAML_TAG_DIRECTIVE_TOKEN;
    values += type == YAML_SCALAR_TOKEN || type == YAML_ALIAS_TOKEN;
    if (depth > YAML_DEPTH_MAX) {
      return fail_too_deep(file, mark);
    }
    if (values > YAML_NODES_MAX) {
      return fail_too_many(file, mark);
    }
    if (anchors > YAML_ANCHORS_MAX) {
      return yaml_file_fail(file, mark, "more than %d anchors", YAML_ANCHORS_MAX);
    }
  }
  return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most YAML_DEPTH_MAX deep */
static bool screen_expansion(struct yaml_file *file, int id, int depth, int *nodes) {
  const yaml_node_t *node = yaml_document_get_node(&file->yaml, id);
  if (++*nodes > YAML_NODES_MAX) {
    return fail_too_many(file, node->start_mark);
  }
  if (node->type == YAML_SCALAR_NODE) {
    return true;
  }
  if (depth > YAML_DEPTH_MAX) {
    return fail_too_deep(file, node->start_mark);
  }
  bool fits = true;
  if (node->type == YAML_SEQUENCE_NODE) {
    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         fits && item < node->data.sequence.items.top; item++) {
      fits = screen_expansion(file, *item, depth + 1, nodes);
    }
  } else {
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         fits && pair < node->data.mapping.pairs.top; pair++) {
      fits = screen_expansion(file, pair->key, depth + 1, nodes) &&
             screen_expansion(file, pair->value, depth + 1, nodes);
    }
  }
  return fits;
}

/* libyaml says only that a character "cannot start any token". */
static const char *hint_for(const yaml_parser_t *parser) {
  int next = parser->error == YAML_SCANNER_ERROR && parser->unread ? *parser->buffer.pointer : 0;
  if (next == '\t') {
    return "; YAML is indented with spaces, not tabs";
  }
  if (next == '`') {
    return "; remove the Markdown backquotes";
  }
  if (parser->context && strstr(parser->context, "alias")) {
    return "; put a glob that starts with * in quotes";
  }
  return "";
}

static bool fail_to_parse(struct yaml_file *file, const yaml_parser_t *parser) {
  if (parser->error == YAML_READER_ERROR) {
    return yaml_file_fail(file, mark_at_offset(file->text, parser->problem_offset),
                          "%s; save the file as UTF-8 text", parser->problem);
  }
  yaml_file_fail(file, parser->problem_mark, "%s",
                 parser->problem ? parser->problem : "out of memory");
  if (parser->context) {
    text_add(file->error, file->error_size, " (%s at line %zu)", parser->context,
             parser->context_mark.line + 1);
  }
  text_add(file->error, file->error_size, "%s", hint_for(parser));
  return false;
}

/* A closing "---" starts an empty document, which loses nothing. */
static bool nothing_follows(struct yaml_file *file, yaml_parser_t *parser) {
  for (;;) {
    yaml_document_t next;
    if (!yaml_parser_load(parser, &next)) {
      return fail_to_parse(file, parser);
    }
    const yaml_node_t *root = yaml_document_get_root_node(&next);
    bool ended = !root;
    bool empty = ended || node_is_null(root);
    yaml_mark_t mark = next.start_mark;
    yaml_document_delete(&next);
    if (!empty) {
      return yaml_file_fail(file, mark, "a second document starts here; keep only one");
    }
    if (ended) {
      return true;
    }
  }
}

static bool load(struct yaml_file *file, yaml_parser_t *parser) {
  if (!yaml_parser_load(parser, &file->yaml)) {
    return fail_to_parse(file, parser);
  }
  int nodes = 0;
  bool loaded = !yaml_document_get_root_node(&file->yaml) ||
                (screen_expansion(file, 1, 1, &nodes) && nothing_follows(file, parser));
  if (!loaded) {
    yaml_document_delete(&file->yaml);
  }
  return loaded;
}

bool yaml_file_load(struct yaml_file *file) {
  bool good = true;
  for (int pass = 0; good && pass < 2; pass++) {
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser)) {
      return yaml_file_fail(file, (yaml_mark_t){0}, "out of memory");
    }
    yaml_parser_set_input_string(&parser, (const unsigned char *)file->text, file->length);
    good = pass == 0 ? screen_tokens(file, &parser) : load(file, &parser);
    yaml_parser_delete(&parser);
  }
  return good;
}
