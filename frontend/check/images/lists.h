// A list of images, such as `image(3)[][]`. Their sizes differ, so it is a struct that holds the
// samples end to end; stdlib/runtime/abi.h has its members.
#pragma once

#include "frontend/check/value.h"

namespace dslc::checker {

Type imageListType(Context &c, const Type &image);
ir::Value *imageCount(Context &c, const Value &list);
/// Tests the index.
Value imageInList(Context &c, const Value &list, const Value &index, SourceRange range);

} // namespace dslc::checker
