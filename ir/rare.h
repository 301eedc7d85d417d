#pragma once

#include <concepts>
#include <memory>

namespace dslc::ir {

/// An optional value that lies elsewhere, so that it costs a pointer where it is absent.
template <class T> class Rare {
public:
  Rare() = default;
  template <std::convertible_to<T> Given>
  Rare(Given value) : value_(std::make_unique<T>(std::move(value))) {}
  Rare(const Rare &other) : value_(other ? std::make_unique<T>(*other) : nullptr) {}
  Rare(Rare &&) noexcept = default;
  Rare &operator=(Rare other) noexcept {
    value_ = std::move(other.value_);
    return *this;
  }

  explicit operator bool() const { return value_ != nullptr; }
  const T &operator*() const { return *value_; }
  const T *operator->() const { return value_.get(); }
  bool operator==(const Rare &other) const {
    return *this && other ? *value_ == *other : value_ == other.value_;
  }

private:
  std::unique_ptr<T> value_;
};

} // namespace dslc::ir
