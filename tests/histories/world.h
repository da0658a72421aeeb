/* A made-up host around the real core: its cards, its clocks and its disk. The linker puts these in
 * place of the workers, clock_now and fsync. */
#ifndef TESTS_HISTORIES_WORLD_H
#define TESTS_HISTORIES_WORLD_H

#include "core/monitor.h"

enum { CARDS = 4 };

enum condition_of_card {
  CARD_SOUND,
  CARD_WRONG,
  CARD_HANGS,
  CARD_CRASHES,
  CARD_ASKS_FOR_RESET,
  CARD_TAKEN,   /* by a job that keeps us out */
  CARD_NO_CUDA, /* an error of the host's */
  CARD_GONE,
  CARD_PASSED_ON, /* to a virtual machine */
  CARD_CONDITIONS,
};

enum condition_of_disk { DISK_SOUND, DISK_FULL, DISK_STALLED, DISK_GONE, DISK_CONDITIONS };

struct world {
  enum condition_of_card cards[CARDS];
  unsigned buses[CARDS];
  _Atomic enum condition_of_disk disk;
  double time; /* seconds that have really passed */
  double booted;
  double clock_error;
  uint64_t boot;
  int fatal_card;    /* the plugin is killed just after this card's wrong result; -1 for none */
  _Atomic bool dead; /* from then on nothing reaches the disk */
};

extern struct world world;

struct gpu_identity world_gpu(int card);
bool world_lists(int card);

/* The state directory is "state" in the working directory. A stalled write lands when the stall
 * ends, unless the plugin is dead. */
void world_set_disk(enum condition_of_disk disk, bool with_its_files);
void world_await_stalled_write(void);

#endif
