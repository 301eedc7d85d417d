// Owning containers on malloc, since executables do not link the C++ library.
#pragma once

#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <string_view>
#include <utility>

namespace dslc::formats {

[[noreturn]] void stopForLackOfMemory();

/// For bookkeeping of modest size; stops the process if even that cannot be had.
void *reallocateOrStop(void *block, size_t bytes);

/// A growing list. Elements are moved as bytes, so they must not point into themselves.
template <typename T> class List {
public:
  List() = default;
  List(List &&other) noexcept { swap(other); }
  List &operator=(List &&other) noexcept {
    swap(other);
    return *this;
  }
  ~List() {
    clear();
    std::free(static_cast<void *>(items));
  }

  T &add(T item = T()) {
    reserve(count + 1);
    return *std::construct_at(items + count++, std::move(item));
  }
  void resize(size_t size) {
    reserve(size);
    for (; count < size; ++count)
      std::construct_at(items + count);
    while (count > size)
      std::destroy_at(items + --count);
  }
  void clear() { resize(0); }

  size_t size() const { return count; }
  bool empty() const { return count == 0; }
  T *data() const { return items; }
  T *begin() const { return items; }
  T *end() const { return items + count; }
  T &back() const { return items[count - 1]; }
  T &operator[](size_t index) const { return items[index]; }

private:
  void reserve(size_t size) {
    if (size <= capacity)
      return;
    capacity = size > 2 * capacity ? size : 2 * capacity;
    items = static_cast<T *>(reallocateOrStop(static_cast<void *>(items), capacity * sizeof(T)));
  }
  void swap(List &other) {
    std::swap(items, other.items);
    std::swap(count, other.count);
    std::swap(capacity, other.capacity);
  }

  T *items = nullptr;
  size_t count = 0, capacity = 0;
};

/// A growing string, always followed by a NUL.
class Text {
public:
  Text() = default;
  explicit Text(std::string_view text) { append(text); }

  Text &append(std::string_view text);
  Text &append(char c) { return append(std::string_view(&c, 1)); }
  [[gnu::format(printf, 2, 3)]] Text &print(const char *format, ...);
  [[gnu::format(printf, 2, 0)]] Text &printList(const char *format, va_list arguments);
  void clear() { bytes.clear(); }

  size_t size() const { return bytes.empty() ? 0 : bytes.size() - 1; }
  bool empty() const { return size() == 0; }
  const char *str() const { return bytes.empty() ? "" : bytes.data(); }
  std::string_view view() const { return {str(), size()}; }

private:
  List<char> bytes;
};

/// Memory for samples: 64-byte aligned, and followed by 64 readable bytes for vector loads.
class Block {
public:
  Block() = default;
  Block(Block &&other) noexcept : start(std::exchange(other.start, nullptr)) {}
  Block &operator=(Block &&other) noexcept {
    std::swap(start, other.start);
    return *this;
  }
  ~Block() { std::free(start); }

  /// Drops the old contents. False if memory runs out.
  [[nodiscard]] bool allocate(size_t bytes);
  uint8_t *data() const { return start; }

private:
  uint8_t *start = nullptr;
};

} // namespace dslc::formats
