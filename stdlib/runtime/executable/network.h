/* What the runtime needs of MPI. Only an executable built with --mpi defines it. */
#ifndef DSL_RUNTIME_NETWORK_H
#define DSL_RUNTIME_NETWORK_H

#include <stdint.h>

typedef struct dsl_place {
  int32_t rank, ranks;
  int32_t ranks_on_machine;
} dsl_place;

typedef struct dsl_network {
  dsl_place (*join)(void);
  void (*leave)(void);
  /* Every rank calls these two, in the same order. */
  void (*keep_greatest)(int64_t *values, int32_t count);
  void (*broadcast)(void *data, int64_t bytes, int32_t sender);
} dsl_network;

#endif
