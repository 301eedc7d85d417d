/* The network over MPI. It is installed as source, and `mpicc` compiles it into each executable
 * that is built with --mpi, so that it fits whichever MPI the machine has. */
#include "network.h"

#include <mpi.h>
#include <stddef.h>

static dsl_place join(void) {
  int threading, rank, ranks, ranks_on_machine;
  MPI_Comm machine;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  MPI_Comm_size(machine, &ranks_on_machine);
  MPI_Comm_free(&machine);
  return (dsl_place){rank, ranks, ranks_on_machine};
}

static void leave(void) { MPI_Finalize(); }

static void keep_greatest(int64_t *values, int32_t count) {
  MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_INT64_T, MPI_MAX, MPI_COMM_WORLD);
}

static void broadcast(void *data, int64_t bytes, int32_t sender) {
  const int64_t most = 1 << 30; /* MPI counts in ints */
  for (int64_t sent = 0; sent < bytes; sent += most)
    MPI_Bcast((char *)data + sent, (int)(bytes - sent < most ? bytes - sent : most), MPI_BYTE,
              sender, MPI_COMM_WORLD);
}

const dsl_network dsl_this_network = {join, leave, keep_greatest, broadcast};
