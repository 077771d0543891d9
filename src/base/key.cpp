#include "trivet/base/key.hpp"

#include <ostream>

namespace trivet {

Key::Key(std::string_view text) {
  if (const auto number = detail::plain_integer<std::int64_t>(text)) {
    value_ = *number;
  } else {
    value_ = std::string(text);
  }
}

std::string Key::text() const { return is_number() ? std::to_string(number()) : std::get<1>(value_); }

std::ostream& operator<<(std::ostream& out, const Key& key) { return out << key.text(); }

}  // namespace trivet
