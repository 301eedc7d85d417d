// Values that pass between a program and the memory of a library's caller.
#pragma once

#include "stdlib/runtime/formats/formats.h"

namespace dslc::runtime {

/// As dsl_object_set describes it.
struct CallerValue {
  const void *const *leaves;
  const size_t *extents;
  const char *space;
};

/// Borrows the numbers of images and sequences, and copies the rest. False, with the cause in
/// `files.error`, if the value is malformed.
[[nodiscard]] bool takeFromCaller(formats::Files &files, const formats::Type &type,
                                  CallerValue given, formats::Value &value);

/// The facts of each image in an output, in the form that `CallerValue::space` takes too.
formats::Text headersOf(const formats::Files &files, const formats::Type &type,
                        std::span<const formats::Leaf> leaves);

/// Adds a copy of the leaf, strings included, to `value`. False if memory runs out.
[[nodiscard]] bool addCopy(formats::Value &value, formats::Leaf leaf);

/// The bytes of each string in a leaf; nothing for a leaf of another type.
formats::List<const char *> textsOf(const formats::Leaf &leaf);

} // namespace dslc::runtime
