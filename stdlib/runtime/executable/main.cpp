#include "stdlib/runtime/executable/session.h"
#include "stdlib/runtime/viewed/viewed.h"

/// Only --mpi links in a definition.
extern "C" [[gnu::weak]] const dsl_network dsl_this_network;

int main(int count, char **words) {
  if (count > 0 && std::getenv(dslc::runtime::viewedVariable))
    return dslc::runtime::serveViewer(dsl_this_program, {words + 1, size_t(count - 1)});
  return dslc::runtime::runExecutable(dsl_this_program, &dsl_this_network, {words, size_t(count)});
}
