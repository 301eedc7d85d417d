#include "stdlib/runtime/executable/session.h"

int main(int count, char **words) {
  return dslc::runtime::runExecutable(dsl_this_program, {words, size_t(count)});
}
