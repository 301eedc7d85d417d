#pragma once

#include <clocale>

namespace dslc::runtime {

/// While it lives, this thread spells numbers as C does. A library's host may have set a locale
/// with a decimal comma.
class PlainLocale {
public:
  PlainLocale() : plain(newlocale(LC_ALL_MASK, "C", nullptr)), previous(uselocale(plain)) {}
  PlainLocale(const PlainLocale &) = delete;
  ~PlainLocale() {
    uselocale(previous);
    if (plain)
      freelocale(plain);
  }

private:
  const locale_t plain, previous;
};

} // namespace dslc::runtime
