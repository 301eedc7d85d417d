// Lists as values: each function gives a new one.
#pragma once

#include <algorithm>
#include <type_traits>
#include <vector>

namespace dslc::onnx {

template <class T> std::vector<T> operator+(std::vector<T> a, const std::vector<T> &b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

/// Both ends are clamped to the list.
template <class T> std::vector<T> slice(const std::vector<T> &all, size_t first, size_t end = -1) {
  end = std::min(end, all.size());
  return {all.begin() + std::min(first, end), all.begin() + end};
}

template <class T> std::vector<T> with(std::vector<T> all, size_t at, std::type_identity_t<T> one) {
  all[at] = std::move(one);
  return all;
}

template <class T> std::vector<T> without(const std::vector<T> &all, size_t at) {
  return slice(all, 0, at) + slice(all, at + 1);
}

template <class T>
std::vector<T> inserted(const std::vector<T> &all, size_t at, std::type_identity_t<T> one) {
  return slice(all, 0, at) + std::vector<T>{std::move(one)} + slice(all, at);
}

} // namespace dslc::onnx
