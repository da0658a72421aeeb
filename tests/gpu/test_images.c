/* Which kernel images a card gets. */
#include "tests/gpu/suite.h"

static void a_card_newer_than_the_build_gets_only_what_compiles_quickly(void **state) {
  (void)state;
  const unsigned sibling = NEWEST_ARCHITECTURE / 10 * 10 + 9;
  assert_true(image_serves(&images[IMAGE_dense], sibling));
  assert_false(image_serves(&images[IMAGE_dense], sibling + 1));
  assert_true(image_serves(&images[IMAGE_portable], sibling + 1));
}

static void only_hopper_gets_its_own_image_and_nothing_gets_an_empty_one(void **state) {
  (void)state;
  const char bytes[] = "code";
  const struct image hopper = {bytes, bytes + sizeof bytes, images[IMAGE_hopper].cards};
  assert_true(image_serves(&hopper, 90));
  assert_false(image_serves(&hopper, 89) || image_serves(&hopper, 100));
  assert_false(image_serves(&(struct image){bytes, bytes, ANY_CARD}, 90));
}

static void only_the_probe_peer_loads_its_image_and_looks_in_no_other_for_its_kernel(void **state) {
  (void)state;
  for (size_t i = 0; i < IMAGE_COUNT; i++) {
    assert_int_equal(image_may_hold(&images[i], "peer_reduce"), i == IMAGE_peer);
    assert_int_equal(image_may_hold(&images[i], "copy_words"), i != IMAGE_peer);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_card_newer_than_the_build_gets_only_what_compiles_quickly),
      cmocka_unit_test(only_hopper_gets_its_own_image_and_nothing_gets_an_empty_one),
      cmocka_unit_test(only_the_probe_peer_loads_its_image_and_looks_in_no_other_for_its_kernel),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
