/* When a worker may enter a card, and with how much memory. */
#include "kernels/mix.h"
#include "tests/gpu/suite.h"

#define GIBIBYTE (1024 * MEBIBYTE)

static const struct request usual = {
    .task = TASK_EXAM, .buffer = GIBIBYTE, .headroom = 4 * GIBIBYTE};

static void an_idle_card_gets_the_whole_buffer_and_owes_no_headroom(void **state) {
  (void)state;
  struct plan plan;
  struct problem problem;
  assert_true(admit(&usual, &(struct load){.free_bytes = 2 * GIBIBYTE}, &plan, &problem));
  assert_false(plan.busy || plan.light);
  assert_int_equal(plan.buffer, GIBIBYTE);
}

static void memory_in_use_gives_away_a_hidden_job(void **state) {
  (void)state;
  const struct load load = {.used_bytes = 300 * MEBIBYTE, .free_bytes = 70 * GIBIBYTE};
  struct plan plan;
  struct problem problem;
  assert_true(admit(&usual, &load, &plan, &problem));
  assert_true(plan.busy && plan.light);
  assert_int_equal(plan.buffer, LIGHT_BUFFER);
}

static void a_soak_takes_nine_tenths_of_free_memory(void **state) {
  (void)state;
  const struct request soak = {.task = TASK_SOAK};
  struct plan plan;
  struct problem problem;
  assert_true(admit(&soak, &(struct load){.free_bytes = 80 * GIBIBYTE}, &plan, &problem));
  assert_int_equal(plan.buffer, 72 * GIBIBYTE);
}

static void no_load_lets_a_worker_take_what_it_must_not(void **state) {
  (void)state;
  uint64_t random = 1;
  unsigned admitted = 0;
  for (int i = 0; i < 100000; i++) {
    const uint64_t choices = next_random(&random);
    struct request request = usual;
    request.when_busy = choices % 3;
    request.buffer = MEBIBYTE << (choices >> 8) % 14;
    request.headroom = next_random(&random) >> (choices >> 16 & 1 ? 31 : 0);
    const struct load load = {.processes = choices >> 20 & 1,
                              .free_bytes = next_random(&random) >> 31,
                              .partitioned = (choices >> 36 & 15) == 0,
                              .mps = (choices >> 24 & 15) == 0,
                              .exclusive = (choices >> 28 & 15) == 0,
                              .prohibited = (choices >> 32 & 15) == 0};
    struct plan plan;
    struct problem problem;
    if (!admit(&request, &load, &plan, &problem)) {
      assert_true(problem.kind == PROBLEM_SKIP && problem.text[0]);
      continue;
    }
    admitted++;
    const uint64_t taken = plan.buffer + SPARE_BYTES + CONTEXT_BYTES;
    assert_false(load.partitioned || load.mps || load.exclusive || load.prohibited);
    assert_false(load.processes && request.when_busy == WHEN_BUSY_SKIP);
    assert_in_range(plan.buffer, BUFFER_MIN, request.buffer);
    assert_true(taken <= load.free_bytes);
    assert_true(!load.processes || load.free_bytes - taken >= request.headroom);
  }
  assert_in_range(admitted, 10000, 90000);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_idle_card_gets_the_whole_buffer_and_owes_no_headroom),
      cmocka_unit_test(memory_in_use_gives_away_a_hidden_job),
      cmocka_unit_test(a_soak_takes_nine_tenths_of_free_memory),
      cmocka_unit_test(no_load_lets_a_worker_take_what_it_must_not),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
