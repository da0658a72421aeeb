/* cmocka, and the things that unit tests build: seeded numbers, cards, exams and scratch files. */
#ifndef TESTS_UNIT_FIXTURES_H
#define TESTS_UNIT_FIXTURES_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "core/config/text.h"
#include "core/health/card.h"

#define UUID_A "GPU-aaaaaaaa-0000-4000-8000-000000000000"
#define UUID_B "GPU-bbbbbbbb-0000-4000-8000-000000000001"

#define TEST(name) static void name(void **state __attribute__((unused)))
#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, scratch_make, scratch_remove)

#define assert_contains(text, part)                                                                \
  do {                                                                                             \
    if (!strstr(text, part)) {                                                                     \
      fail_msg("\"%s\" lacks \"%s\"", text, part);                                                 \
    }                                                                                              \
  } while (0)

uint64_t random_below(uint64_t *seed, uint64_t limit);

/* With default settings, first seen at time 1000. */
struct card card_new(void);

struct result wrong_result(enum probe_id probe, int sm); /* a negative `sm` names none */

/* A finished, idle exam in which one probe passed at this speed, of a peak of 1000. */
struct exam exam_passed(enum probe_id probe, double speed);

void card_take(struct card *card, const struct exam *exam, double now);

/* A setup and a teardown: the test runs in a new, empty working directory. */
int scratch_make(void **state);
int scratch_remove(void **state);

void write_file(const char *path, const char *contents);

/* Makes ./worker a shell script with this body. Its request is "$1". */
void write_worker(const char *body);

/* A file of the source tree, for the caller to free. */
char *read_source(const char *path);

/* The canonical text of a configuration, for the caller to free. */
char *config_text(const struct config *config);

#endif
