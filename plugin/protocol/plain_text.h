/* Text from a user, a process or the driver, made safe to print. */
#ifndef PROTOCOL_PLAIN_TEXT_H
#define PROTOCOL_PLAIN_TEXT_H

#include <stddef.h>

/* The length of the character at `text` if it could end a line, steer a terminal or reorder what is
 * shown; otherwise 0. */
static inline size_t control_length(const unsigned char *text) {
  if (text[0] < ' ' || text[0] == 0x7f) {
    return 1;
  }
  if (text[0] == 0xc2 && text[1] >= 0x80 && text[1] <= 0x9f) {
    return 2;
  }
  /* U+2028 to U+202E, and U+2066 to U+2069 */
  return text[0] == 0xe2 && ((text[1] == 0x80 && text[2] >= 0xa8 && text[2] <= 0xae) ||
                             (text[1] == 0x81 && text[2] >= 0xa6 && text[2] <= 0xa9))
             ? 3
             : 0;
}

/* Puts a space for each such character of UTF-8 text. */
static inline void text_make_plain(char *text) {
  char *kept = text;
  while (*text) {
    const size_t control = control_length((const unsigned char *)text);
    *kept++ = (char)(control ? ' ' : *text);
    text += control ? control : 1;
  }
  *kept = '\0';
}

#endif
