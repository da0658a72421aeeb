#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "protocol/lock_name.h"
#include "worker/runner/lock.h"

static const struct lifeline lifeline;

static bool another_worker_can_take(const char *name) {
  const pid_t child = fork();
  if (child == 0) {
    _exit(lock_take(name, 0, &lifeline) < 0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  return status == 0;
}

static void a_released_lock_is_free_while_its_worker_lives_on(void **state) {
  (void)state;
  FILE *file = tmpfile();
  assert_int_equal(dup2(fileno(file), LOCK_DESCRIPTOR), LOCK_DESCRIPTOR);
  char link[32];
  char card[32];
  snprintf(link, sizeof link, "test-link-%d", (int)getpid());
  snprintf(card, sizeof card, "test-card-%d", (int)getpid());
  const int link_lock = lock_take(link, 0, &lifeline);
  const int card_lock = lock_take(card, 0, &lifeline);
  assert_false(another_worker_can_take(link));

  lock_release(link_lock, link);
  assert_true(another_worker_can_take(link));
  close(card_lock); /* the name alone, which is all that another container would miss */
  assert_false(another_worker_can_take(card));
  fclose(file);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_released_lock_is_free_while_its_worker_lives_on),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
