#include "stdlib/runtime/context.h"

void dsl_context::addToFault(std::string_view text) {
  int64_t length = faultLength + int64_t(text.size());
  auto *bytes = static_cast<char *>(dsl_grow(this, faultBytes, faultLength, length + 1));
  if (!bytes)
    return;
  std::char_traits<char>::copy(bytes + faultLength, text.data(), text.size());
  bytes[length] = '\0';
  faultBytes = bytes;
  faultLength = length;
}

void dsl_context::clearFault() {
  dsl_free(this, faultBytes);
  faultBytes = nullptr;
  faultLength = 0;
}

int32_t dslc::runtime::Run::conclude(int32_t status) {
  if (status == 0 && !ranOutOfMemory)
    return 0;
  if (ranOutOfMemory)
    root.clearFault();
  if (root.fault().empty())
    root.addToFault("error: out of memory");
  return 1;
}

bool dsl_goes_on(dsl_context *context) {
  dslc::runtime::Run &run = context->run;
  if (run.observer && context == &run.root)
    run.observer->look();
  if (!run.isInterrupted.load(std::memory_order_relaxed))
    return true;
  context->addToFault("interrupted");
  return false;
}
