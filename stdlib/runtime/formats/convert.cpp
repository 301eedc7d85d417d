#include "stdlib/runtime/formats/convert.h"

#include "stdlib/runtime/formats/halves.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <type_traits>

namespace dslc::formats {
namespace {

template <uint16_t (*Round)(float), float (*Widen)(uint16_t)> struct Half {
  Half() = default;
  template <typename Number> explicit Half(Number value) : bits(Round(float(value))) {}

  uint16_t bits;
};
using Float16 = Half<toFloat16, fromFloat16>;
using BFloat16 = Half<toBFloat16, fromBFloat16>;
/// Any byte but 0 is true.
struct Flag {
  uint8_t byte;
};

template <auto Round, auto Widen> float valueOf(Half<Round, Widen> half) {
  return Widen(half.bits);
}
uint8_t valueOf(Flag flag) { return flag.byte != 0; }
template <typename T> T valueOf(T value) { return value; }

template <typename T> T load(const void *data, size_t index) {
  T value;
  std::memcpy(&value, static_cast<const char *>(data) + index * sizeof(T), sizeof(T));
  return value;
}

template <typename T> void store(void *data, size_t index, T value) {
  std::memcpy(static_cast<char *>(data) + index * sizeof(T), &value, sizeof(T));
}

template <typename Action> size_t withType(Scalar scalar, Action action) {
  switch (scalar) {
  case Scalar::Bool: return action(Flag());
  case Scalar::Int8: return action(int8_t());
  case Scalar::Int16: return action(int16_t());
  case Scalar::Int32: return action(int32_t());
  case Scalar::Int64: return action(int64_t());
  case Scalar::UInt8: return action(uint8_t());
  case Scalar::UInt16: return action(uint16_t());
  case Scalar::UInt32: return action(uint32_t());
  case Scalar::UInt64: return action(uint64_t());
  case Scalar::Float32: return action(float());
  case Scalar::Float64: return action(double());
  case Scalar::Float16: return action(Float16());
  case Scalar::BFloat16: return action(BFloat16());
  case Scalar::String: break;
  }
  return 0;
}

template <typename To>
size_t toFloating(Scalar from, const void *__restrict in, void *__restrict out, size_t count) {
  return withType(from, [=]<typename From>(From) {
    for (size_t index = 0; index < count; ++index)
      store(out, index, To(valueOf(load<From>(in, index))));
    if constexpr (sizeof(To) == 2 || (std::is_same_v<From, double> && sizeof(To) == 4))
      for (size_t index = 0; index < count; ++index)
        if (std::isinf(valueOf(load<To>(out, index))) &&
            !std::isinf(valueOf(load<From>(in, index))))
          return index;
    return count;
  });
}

size_t widen(Scalar from, const void *in, Wide *out, size_t count) {
  return withType(from, [=]<typename From>(From) {
    for (size_t index = 0; index < count; ++index) {
      auto value = valueOf(load<From>(in, index));
      if constexpr (std::is_integral_v<decltype(value)>) {
        out[index] = value;
      } else {
        if (!(value >= -0x1p63 && value < 0x1p64) || value != std::trunc(value))
          return index;
        out[index] = value < 0 ? Wide(int64_t(value)) : Wide(uint64_t(value));
      }
    }
    return count;
  });
}

template <typename To> size_t narrowTo(const Wide *in, void *out, size_t count) {
  for (size_t index = 0; index < count; ++index) {
    if (in[index] < std::numeric_limits<To>::min() || in[index] > std::numeric_limits<To>::max())
      return index;
    store(out, index, To(in[index]));
  }
  return count;
}

size_t narrow(const Wide *in, Scalar to, void *out, size_t count) {
  return withType(to, [=]<typename To>(To) -> size_t {
    if constexpr (std::is_integral_v<To>)
      return narrowTo<To>(in, out, count);
    else if constexpr (std::is_same_v<To, Flag>)
      return narrowTo<bool>(in, out, count);
    else
      return 0;
  });
}

template <typename T> void swapEach(void *data, size_t count, T (*swap)(T)) {
  for (size_t index = 0; index < count; ++index)
    store(data, index, swap(load<T>(data, index)));
}

template <typename T>
void copyEach(const void *in, int64_t inStride, void *out, int64_t outStride, size_t count) {
  for (size_t index = 0; index < count; ++index)
    store(out, index * outStride, load<T>(in, index * inStride));
}

} // namespace

size_t convert(Scalar from, const void *in, Scalar to, void *out, size_t count) {
  if (from == to && to != Scalar::Bool) {
    if (count > 0) // an empty array may have no address
      std::memcpy(out, in, count * sizeOf(to));
    return count;
  }
  if (to == Scalar::Float32)
    return toFloating<float>(from, in, out, count);
  if (to == Scalar::Float64)
    return toFloating<double>(from, in, out, count);
  if (isHalf(to))
    return (to == Scalar::Float16 ? toFloating<Float16> : toFloating<BFloat16>)(from, in, out,
                                                                                count);
  Wide wide[512];
  for (size_t done = 0; done < count; done += std::size(wide)) {
    size_t length = std::min(count - done, std::size(wide));
    size_t whole = widen(from, static_cast<const char *>(in) + done * sizeOf(from), wide, length);
    size_t stored = narrow(wide, to, static_cast<char *>(out) + done * sizeOf(to), whole);
    if (stored < length)
      return done + stored;
  }
  return count;
}

bool storeInteger(Wide value, Scalar to, void *out) { return narrow(&value, to, out, 1) == 1; }

void swapBytes(void *data, size_t elementSize, size_t count) {
  if (elementSize == 2)
    swapEach<uint16_t>(data, count, [](uint16_t x) { return __builtin_bswap16(x); });
  else if (elementSize == 4)
    swapEach<uint32_t>(data, count, [](uint32_t x) { return __builtin_bswap32(x); });
  else if (elementSize == 8)
    swapEach<uint64_t>(data, count, [](uint64_t x) -> uint64_t { return __builtin_bswap64(x); });
}

void copyStrided(const void *in, int64_t inStride, void *out, int64_t outStride, size_t elementSize,
                 size_t count) {
  switch (elementSize) {
  case 1: return copyEach<uint8_t>(in, inStride, out, outStride, count);
  case 2: return copyEach<uint16_t>(in, inStride, out, outStride, count);
  case 4: return copyEach<uint32_t>(in, inStride, out, outStride, count);
  default: return copyEach<uint64_t>(in, inStride, out, outStride, count);
  }
}

} // namespace dslc::formats
