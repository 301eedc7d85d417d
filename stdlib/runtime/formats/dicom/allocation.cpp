// GDCM sets aside and clears as much memory as a value claims, before it reads any of it.
#include "stdlib/runtime/formats/dicom/reader.h"

#include <cstdlib>

namespace dslc::formats::dicom {
namespace {

size_t mostBytes = SIZE_MAX;

} // namespace

AllocationLimit::AllocationLimit(uint64_t fileBytes) {
  constexpr uint64_t mostInflation = 1100, slack = 16 << 20;
  mostBytes = fileBytes * mostInflation + slack;
}

AllocationLimit::~AllocationLimit() { mostBytes = SIZE_MAX; }

} // namespace dslc::formats::dicom

void *operator new(size_t bytes) {
  void *block = bytes <= dslc::formats::dicom::mostBytes ? std::malloc(bytes) : nullptr;
  if (!block)
    throw std::bad_alloc();
  return block;
}

void operator delete(void *block) noexcept { std::free(block); }
void operator delete(void *block, size_t) noexcept { std::free(block); }
