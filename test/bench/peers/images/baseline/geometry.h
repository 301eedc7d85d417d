// Small vectors and matrices, and the camera of the three ray casters.
#pragma once

#include <algorithm>
#include <cmath>

struct Vec2 {
  float x, y;
};
inline Vec2 operator+(Vec2 a, Vec2 b) { return {a.x + b.x, a.y + b.y}; }
inline Vec2 operator-(Vec2 a, Vec2 b) { return {a.x - b.x, a.y - b.y}; }
inline Vec2 operator*(float s, Vec2 a) { return {s * a.x, s * a.y}; }
inline float length(Vec2 a) { return std::sqrt(a.x * a.x + a.y * a.y); }

struct Vec3 {
  float x, y, z;
};
inline Vec3 operator+(Vec3 a, Vec3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
inline Vec3 operator-(Vec3 a, Vec3 b) { return {a.x - b.x, a.y - b.y, a.z - b.z}; }
inline Vec3 operator*(float s, Vec3 a) { return {s * a.x, s * a.y, s * a.z}; }
inline Vec3 modulate(Vec3 a, Vec3 b) { return {a.x * b.x, a.y * b.y, a.z * b.z}; }
inline float dot(Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
inline float length(Vec3 a) { return std::sqrt(dot(a, a)); }
inline Vec3 normalize(Vec3 a) { return 1 / length(a) * a; }
inline Vec3 cross(Vec3 a, Vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

struct Symmetric3 {
  float xx, xy, xz, yy, yz, zz;
};
inline float trace(const Symmetric3 &m) { return m.xx + m.yy + m.zz; }
inline float squaredNorm(const Symmetric3 &m) {
  return m.xx * m.xx + m.yy * m.yy + m.zz * m.zz + 2 * (m.xy * m.xy + m.xz * m.xz + m.yz * m.yz);
}
inline Vec3 operator*(const Symmetric3 &m, Vec3 v) {
  return {dot({m.xx, m.xy, m.xz}, v), dot({m.xy, m.yy, m.yz}, v), dot({m.xz, m.yz, m.zz}, v)};
}

struct Camera {
  Vec3 eye, forward, right, down;
  float halfView, near, far;

  Camera(Vec3 eye, Vec3 target, float halfView, float reach)
      : eye(eye), forward(normalize(target - eye)), right(normalize(cross(forward, {0, 0, 1}))),
        down(cross(forward, right)), halfView(halfView), near(length(target - eye) - reach),
        far(length(target - eye) + reach) {}

  Vec3 direction(int row, int col, int res) const {
    const auto screen = [&](int pixel) { return halfView * (2 * (pixel + 0.5f) / res - 1); };
    return normalize(forward + screen(col) * right + screen(row) * down);
  }
};
