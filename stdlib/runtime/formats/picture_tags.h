// What PNG, TIFF and JPEG have in common: orientation, palettes, colour models and calibration.
#pragma once

#include "stdlib/runtime/formats/reading.h"

namespace dslc::formats {

/// The Orientation tag of EXIF data, which are laid out as a TIFF file. 1, upright, if it is
/// absent.
int exifOrientation(string_view exif);

/// Makes the reading turn the last two axes of the grid as that tag says, with their steps.
void orient(Header &header, int orientation);

/// Whether the type asks for a palette's colours, and not for the indices, which are often labels.
/// `ifUntyped` decides where the file gives the type.
bool wantsColours(const Reading &reading, int gridRank, bool ifUntyped);

/// Notes that the components are CMYK, or fails if the type has another number of them.
[[nodiscard]] bool acceptInks(Reading &reading, int inks);
bool areInks(const SampleFacts &samples);

/// Whether a resolution is what programs write when they know of none.
bool isDefaultResolution(double dotsPerInch);

/// Sets the steps along the columns and the rows, unless one is not a positive length or the
/// program is in one of Diderot's grammars, whose pictures are in pixels.
bool setSpacing(Reading &reading, double across, double down, bool areMillimetres);

} // namespace dslc::formats
