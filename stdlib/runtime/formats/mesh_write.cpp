// Triangle meshes. Their vertices stay in the run's space, which a comment names as 3D Slicer does.
#include "stdlib/runtime/formats/convert.h"
#include "stdlib/runtime/formats/structs.h"

#include <cmath>
#include <cstdio>

namespace dslc::formats {
namespace {

class MeshWriter {
public:
  MeshWriter(Output &out, std::span<const Array> arrays)
      : vertexCount(arrays[0].shape[0]), triangleCount(arrays[1].shape[0]), out(out),
        vertices(arrays[0]), triangles(arrays[1]) {}

  Text comment() const {
    const char *space = out.report.files.space;
    return std::move(Text().print("written by dslc%s%s", *space ? ", SPACE=" : "", space));
  }

  void vertex(int64_t number, Scalar scalar, void *coordinates) const {
    convert(vertices.scalar, rowOf(vertices, number), scalar, coordinates, 3);
  }

  bool triangle(int64_t number, int32_t (&corners)[3]) {
    bool isValid =
        convert(triangles.scalar, rowOf(triangles, number), Scalar::Int32, corners, 3) == 3;
    for (int32_t corner : corners)
      isValid &= corner >= 0 && corner < vertexCount;
    return isValid ||
           out.report.fail("cannot hold triangle %" PRId64 ", which has a corner that is "
                           "not among the %" PRId64 " vertices",
                           number, vertexCount);
  }

  template <typename T> void add(const T &bytes) {
    pending.append({reinterpret_cast<const char *>(&bytes), sizeof bytes});
  }

  bool flush(size_t least = 1 << 16) {
    if (pending.size() < least)
      return true;
    bool isWritten = out.write(pending.view());
    pending.clear();
    return isWritten;
  }

  const int64_t vertexCount, triangleCount;
  Text pending;

private:
  static const char *rowOf(const Array &array, int64_t number) {
    return static_cast<const char *>(array.data) + number * 3 * sizeOf(array.scalar);
  }

  Output &out;
  const Array &vertices, &triangles;
};

void findNormal(const float (&corners)[3][3], float (&normal)[3]) {
  double sides[2][3], cross[3];
  for (int row = 0; row < 3; ++row)
    for (int side = 0; side < 2; ++side)
      sides[side][row] = double(corners[side + 1][row]) - corners[0][row];
  for (int row = 0; row < 3; ++row)
    cross[row] = sides[0][(row + 1) % 3] * sides[1][(row + 2) % 3] -
                 sides[0][(row + 2) % 3] * sides[1][(row + 1) % 3];
  double length = std::hypot(std::hypot(cross[0], cross[1]), cross[2]);
  for (int row = 0; row < 3; ++row)
    normal[row] = length > 0 ? float(cross[row] / length) : 0;
}

} // namespace

bool isMesh(std::span<const Array> arrays) {
  auto hasTriples = [](const Array &array, string_view name) {
    return array.name == name && array.layout == Array::Tensor && array.gridRank == 0 &&
           array.shape.rank == 2 && array.shape[1] == 3 && array.scalar != Scalar::String;
  };
  return arrays.size() == 2 && hasTriples(arrays[0], "vertices") &&
         hasTriples(arrays[1], "triangles");
}

bool writeStl(Output &out, std::span<const Array> arrays) {
  MeshWriter mesh(out, arrays);
  char title[80] = "";
  std::snprintf(title, sizeof title, "%s", mesh.comment().str());
  mesh.add(title);
  mesh.add(uint32_t(mesh.triangleCount));
  for (int64_t number = 0; number < mesh.triangleCount; ++number) {
    int32_t corners[3];
    float points[3][3] = {}, normal[3];
    if (!mesh.triangle(number, corners) || !mesh.flush())
      return false;
    for (int corner = 0; corner < 3; ++corner)
      mesh.vertex(corners[corner], Scalar::Float32, points[corner]);
    findNormal(points, normal);
    mesh.add(normal);
    mesh.add(points);
    mesh.add(uint16_t(0));
  }
  return mesh.flush(0);
}

bool writeObj(Output &out, std::span<const Array> arrays) {
  MeshWriter mesh(out, arrays);
  Scalar scalar = arrays[0].scalar == Scalar::Float32 ? Scalar::Float32 : Scalar::Float64;
  mesh.pending.print("# %s\n", mesh.comment().str());
  for (int64_t number = 0; number < mesh.vertexCount; ++number) {
    alignas(double) char point[3 * sizeof(double)];
    mesh.vertex(number, scalar, point);
    mesh.pending.append('v');
    for (int row = 0; row < 3; ++row)
      printScalar(mesh.pending.append(' '), scalar, point + row * sizeOf(scalar));
    mesh.pending.append('\n');
    if (!mesh.flush())
      return false;
  }
  for (int64_t number = 0; number < mesh.triangleCount; ++number) {
    int32_t corners[3];
    if (!mesh.triangle(number, corners) || !mesh.flush())
      return false;
    mesh.pending.print("f %d %d %d\n", corners[0] + 1, corners[1] + 1, corners[2] + 1);
  }
  return mesh.flush(0);
}

bool writePly(Output &out, std::span<const Array> arrays) {
  MeshWriter mesh(out, arrays);
  Scalar scalar = arrays[0].scalar == Scalar::Float32 ? Scalar::Float32 : Scalar::Float64;
  mesh.pending.print("ply\nformat binary_%s_endian 1.0\ncomment %s\nelement vertex %" PRId64 "\n",
                     hostIsBigEndian ? "big" : "little", mesh.comment().str(), mesh.vertexCount);
  for (char axis : {'x', 'y', 'z'})
    mesh.pending.print("property %s %c\n", scalar == Scalar::Float32 ? "float" : "double", axis);
  mesh.pending.print("element face %" PRId64
                     "\nproperty list uchar int vertex_indices\nend_header\n",
                     mesh.triangleCount);
  for (int64_t number = 0; number < mesh.vertexCount; ++number) {
    alignas(double) char point[3 * sizeof(double)];
    mesh.vertex(number, scalar, point);
    mesh.pending.append({point, 3 * sizeOf(scalar)});
    if (!mesh.flush())
      return false;
  }
  for (int64_t number = 0; number < mesh.triangleCount; ++number) {
    int32_t corners[3];
    if (!mesh.triangle(number, corners) || !mesh.flush())
      return false;
    mesh.add(uint8_t(3));
    mesh.add(corners);
  }
  return mesh.flush(0);
}

} // namespace dslc::formats
