#include "stdlib/runtime/formats/structs.h"

#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/matching.h"

#include <cstdio>

namespace dslc::formats {

bool addMember(Report &report, const Type &type, Value &value, const Shape &shape,
               const double *numbers) {
  const LeafType &leaf = type.leaves[value.leaves.size()];
  if (!matchesExactly(shape, leaf.shape))
    return report.fail("gives \"%s\" the shape %s, expected %s", leaf.member.str(),
                       shape.text().str(), leaf.shape.text().str());
  size_t count = shape.count();
  Block &block = value.storage.add();
  if (!block.allocate(count * sizeOf(leaf.scalar)))
    return report.outOfMemory(count * sizeOf(leaf.scalar));
  value.leaves.add({leaf.scalar, shape, block.data()});
  return (leaf.scalar != Scalar::String &&
          convert(Scalar::Float64, numbers, leaf.scalar, block.data(), count) == count) ||
         report.fail("gives \"%s\" a value that does not fit in %s", leaf.member.str(),
                     nameOf(leaf.scalar));
}

string_view settleSpace(Files &files, string_view space) {
  if (!files.space[0])
    std::snprintf(files.space, sizeof files.space, "%.*s", int(space.size()), space.data());
  return files.space;
}

} // namespace dslc::formats
