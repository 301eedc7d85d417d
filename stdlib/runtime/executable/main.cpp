#include "stdlib/runtime/executable/session.h"

/// Only --mpi links in a definition.
extern "C" [[gnu::weak]] const dsl_network dsl_this_network;

int main(int count, char **words) {
  return dslc::runtime::runExecutable(dsl_this_program, &dsl_this_network, {words, size_t(count)});
}
