// Finds bright cells, parts those that touch, and measures each.
//   dslc run cells.dsl -- -picture cells.tif -o-labels labels.tif -o-table cells.csv
import filters;
import measure;
import regions;

input image(2)[] picture;
input real radius ("of the smallest cell") = 6;
auto smooth = filters.gaussian(picture, radius / 4);
auto mask = regions.fill_holes(smooth > measure.otsu(smooth));
auto depth = filters.gaussian(regions.distance(mask), radius / 4);
auto centres = depth == regions.dilate(depth, radius) && depth > radius / 2;
output auto labels = regions.watershed(-depth, regions.label(centres, 2), mask);
output auto table = measure.statistics(picture, labels);
