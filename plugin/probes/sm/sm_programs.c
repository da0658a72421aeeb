/* sm_programs: code as jobs run it, and random sequences, on every warp slot. */
#include "probes/probes.h"
#include "probes/sm/programs/program.h"

#define PROGRAM_ROW(name, kernel, its_revision, ...)                                               \
  {name,          "sm_programs_" kernel,                                                           \
   program_plan,  program_enqueue,                                                                 \
   program_check, &(const struct program_size){__VA_ARGS__},                                       \
   its_revision,  .seen_on = 90},
#define JOB_ROW(name, rounds, doubles) PROGRAM_ROW(#name, #name, 1, rounds, doubles, NULL)
#define SEQUENCE_ROW(number, rounds, doubles)                                                      \
  PROGRAM_ROW("sequence " #number, "sequence_" #number, 2, rounds, doubles,                        \
              "sm_programs_sequence_" #number "_other")

DEFINE_PROBE(sm_programs, JOB_PROGRAMS(JOB_ROW) SEQUENCES(SEQUENCE_ROW));
