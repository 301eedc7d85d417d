#pragma once

#include "stdlib/runtime/formats/containers.h"

namespace dslc::runtime::gpu {

/// A line for each OpenCL device. Its address is null in a program that was built without --gpu.
[[gnu::weak]] bool listDevices(formats::Text &lines, formats::Text &error);

} // namespace dslc::runtime::gpu
