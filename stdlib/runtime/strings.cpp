// Strings made at run time are interned, since nothing counts their references.
#include "stdlib/runtime/context.h"

#include <algorithm>

namespace dslc::runtime {
namespace {

constexpr dsl_string emptyString = {0, ""};

std::string_view viewOf(const dsl_string &string) { return {string.bytes, size_t(string.length)}; }

uint64_t hashOf(std::string_view text) { // FNV-1a
  uint64_t hash = 0xcbf29ce484222325;
  for (unsigned char byte : text)
    hash = (hash ^ byte) * 0x100000001b3;
  return hash ^ hash >> 32;
}

/// Where `text` is, or else where it belongs.
const dsl_string *&slotFor(StringTable &table, std::string_view text) {
  for (uint64_t place = hashOf(text);; ++place) {
    const dsl_string *&slot = table.slots[place & (table.capacity - 1)];
    if (!slot || viewOf(*slot) == text)
      return slot;
  }
}

bool makeRoom(dsl_context *context, StringTable &table) {
  if (2 * table.count < table.capacity)
    return true;
  const dsl_string **oldSlots = table.slots;
  int64_t oldCapacity = table.capacity, capacity = std::max<int64_t>(64, 2 * oldCapacity);
  void *slots = dsl_alloc(context, capacity * int64_t(sizeof(void *)));
  if (!slots)
    return false;
  table.slots = static_cast<const dsl_string **>(slots);
  table.capacity = capacity;
  std::fill_n(table.slots, capacity, nullptr);
  for (int64_t place = 0; place < oldCapacity; ++place)
    if (const dsl_string *string = oldSlots[place])
      slotFor(table, viewOf(*string)) = string;
  dsl_free(context, static_cast<void *>(oldSlots));
  return true;
}

const dsl_string *copyOf(dsl_context *context, std::string_view text) {
  auto length = int64_t(text.size());
  auto *string =
      static_cast<dsl_string *>(dsl_alloc(context, int64_t(sizeof(dsl_string)) + length + 1));
  if (!string)
    return nullptr;
  char *bytes = reinterpret_cast<char *>(string + 1);
  *std::copy(text.begin(), text.end(), bytes) = '\0';
  *string = {length, bytes};
  return string;
}

const dsl_string *intern(dsl_context *context, std::string_view text) {
  StringTable &table = context->run.strings;
  Lock lock(table.mutex);
  if (!makeRoom(context, table))
    return nullptr;
  const dsl_string *&slot = slotFor(table, text);
  if (!slot && (slot = copyOf(context, text)))
    ++table.count;
  return slot;
}

} // namespace
} // namespace dslc::runtime

const dsl_string *dsl_string_from_bytes(dsl_context *context, const void *bytes, int32_t length) {
  using namespace dslc::runtime;
  if (const dsl_string *string =
          intern(context, {static_cast<const char *>(bytes), size_t(length)}))
    return string;
  context->run.ranOutOfMemory = true;
  return &emptyString;
}
