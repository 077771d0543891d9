#include "manual.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <map>
#include <ranges>
#include <set>

namespace trivet::cli {
namespace {

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : c == '\n' ? "\n\\&" : std::string(1, c);
  }
  return escaped;
}

std::vector<const CLI::App*> commands_of(const CLI::App& app) {
  return app.get_subcommands([](const CLI::App*) { return true; });
}

/// What follows an option, such as `FILE` or `{rows,cols}`.
std::string placeholder_of(const CLI::Option& option) {
  const std::string name = option.get_expected_max() == 0 ? "" : option.get_type_name();
  return name.starts_with(':') ? name.substr(1) : name;
}

std::string item_for(const CLI::Option& option) {
  return fmt::format(".TP\n\\fB{}\\fR {}\n{}\n", roff(option.get_name(true, true)), roff(placeholder_of(option)),
                     roff(option.get_description()));
}

}  // namespace

std::string man_page(const CLI::App& app) {
  std::string page = fmt::format(
      ".TH TRIVET 1 \"\" \"trivet {}\"\n.SH NAME\ntrivet \\- matrix algebra on keyed data\n.SH SYNOPSIS\n"
      "\\fBtrivet\\fR COMMAND INPUT... [OPTIONS]\n.SH DESCRIPTION\n{}\n.PP\n{}\n.SH COMMANDS\n",
      TRIVET_VERSION, roff(app.get_description()), roff(app.get_footer()));
  std::map<std::string, std::string> shared;  // by their group
  std::set<std::string> listed;
  for (const CLI::App* command : commands_of(app)) {
    page += fmt::format(".SS {}\n{}\n", command->get_name(), roff(command->get_description()));
    for (const CLI::Option* option : command->get_options()) {
      const bool is_shared = option->get_group() == "Reading" || option->get_group() == "Running";
      if (is_shared && listed.insert(option->get_name()).second) shared[option->get_group()] += item_for(*option);
      if (!is_shared && option != command->get_help_ptr()) page += item_for(*option);
    }
    if (command->get_footer() != app.get_footer())
      page += fmt::format(".PP\n.nf\n{}\n.fi\n", roff(command->get_footer()));
  }
  page += ".SH OPTIONS THAT COMMANDS SHARE\n";
  for (const auto& [group, items] : shared) page += fmt::format(".SS {}\n{}", group, items);
  return page + ".SH SEE ALSO\nThe manual, which starts at share/doc/trivet/README.md under the same prefix.\n";
}

std::string bash_completion(const CLI::App& app) {
  std::vector<std::string> names;
  std::string cases;
  for (const CLI::App* command : commands_of(app)) {
    names.push_back(command->get_name());
    std::vector<std::string> options;
    for (const CLI::Option* option : command->get_options()) {
      for (const std::string& name : option->get_lnames()) options.push_back("--" + name);
      std::string choices = placeholder_of(*option);
      if (!choices.starts_with('{')) continue;
      std::ranges::replace_if(choices, [](char c) { return c == '{' || c == ',' || c == '}'; }, ' ');
      cases += fmt::format("    '{} {} '*) words='{}' ;;\n", names.back(), option->get_name(), choices);
    }
    cases += fmt::format("    '{} '*' -'*) words='{}' ;;\n", names.back(), fmt::join(options, " "));
  }
  return fmt::format(
      "_trivet() {{\n  local words=\n  case \"${{COMP_WORDS[1]}} $3 $2\" in\n{}  esac\n"
      "  [ \"$COMP_CWORD\" -gt 1 ] || words='{} --help --version'\n"
      "  mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}}\ncomplete -o default -F _trivet trivet\n",
      cases, fmt::join(names, " "));
}

}  // namespace trivet::cli
