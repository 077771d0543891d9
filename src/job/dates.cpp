#include "trivet/job/dates.hpp"

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>
#include <fmt/core.h>

#include <set>

#include "trivet/base/error.hpp"
#include "trivet/io/shown.hpp"

namespace trivet {
namespace {

cctz::time_zone zone_named(const std::string& name) {
  cctz::time_zone zone;
  if (name.empty() || !cctz::load_time_zone(name, &zone))
    throw UsageError(fmt::format("{} is no time zone\n  name one like UTC or Europe/Paris", detail::in_quotes(name)));
  return zone;
}

/// The first hour of the period that `text` names, and the first behind it.
std::pair<cctz::civil_hour, cctz::civil_hour> period(std::string text) {
  std::ranges::replace(text, ' ', 'T');
  const cctz::time_zone utc = cctz::utc_time_zone();
  std::size_t unit = 0;
  for (const char* form : {"%E4Y", "%E4Y-%m", "%E4Y-%m-%d", "%E4Y-%m-%dT%H"}) {
    if (std::chrono::sys_seconds time; cctz::parse(form, text, utc, &time)) {
      const cctz::civil_hour first(cctz::convert(time, utc));
      return {first, cctz::civil_hour(first.year() + (unit == 0 ? 1 : 0), first.month() + (unit == 1 ? 1 : 0),
                                      first.day() + (unit == 2 ? 1 : 0), first.hour() + (unit == 3 ? 1 : 0))};
    }
    ++unit;
  }
  throw UsageError(
      fmt::format("{} is not a date\n  write it like 2024-03-09, 2024-03 or 2024-03-09T17", detail::in_quotes(text)));
}

}  // namespace

DateRange date_range(const std::string& first, const std::string& last, const std::string& zone) {
  const cctz::time_zone place = zone_named(zone);
  if (period(last).second <= period(first).first)
    throw UsageError(fmt::format("{} is after {}\n  give the earlier date first", first, last));
  return {cctz::convert(period(first).first, place), cctz::convert(period(last).second, place), zone};
}

InputPath dated_paths(const std::string& pattern, const DateRange& range) {
  if (range.end - range.begin > std::chrono::years(200)) throw UsageError("a range of dates covers at most 200 years");
  for (std::size_t at = 0; (at = pattern.find('%', at)) != std::string::npos; at += 2) {
    if (!std::string_view("YmdH%").contains(pattern[at + 1]))
      throw UsageError(pattern + ": a dated path has only %Y, %m, %d and %H\n  write a percent sign as %%");
  }
  const cctz::time_zone zone = zone_named(range.zone);
  std::vector<std::string> paths;
  std::set<std::string> seen;  // an hour comes twice when clocks go back
  for (std::chrono::sys_seconds time = range.begin; time < range.end; time += std::chrono::minutes(30)) {
    if (const auto [path, is_new] = seen.insert(cctz::format(pattern, time, zone)); is_new) paths.push_back(*path);
  }
  return paths;
}

}  // namespace trivet
