// The grammar has MATLAB's precedence. Every operator groups from the left.
//
//   statement = name "=" sum | "explain" sum | "help" [name] | "names" | "quit" | "exit" | sum
//   sum       = product {("+" | "-") product}
//   product   = signed {("*" | ".*" | "/" | "./") signed}
//   signed    = {"+" | "-"} power
//   power     = operand {"'" | ".'" | ("^" | ".^") {"+" | "-"} operand}
//   operand   = number | text | name | name "(" [sum {"," sum}] ")" | "(" sum ")"

#include "language/syntax.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/machine.hpp"
#include "trivet/io/shown.hpp"

namespace trivet::cli {
namespace {

const std::map<std::string, Statement::Kind, std::less<>> statement_words = {{"explain", Statement::explain},
                                                                             {"help", Statement::help},
                                                                             {"names", Statement::names},
                                                                             {"quit", Statement::quit},
                                                                             {"exit", Statement::quit}};

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool starts_name(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_'; }
bool continues_name(char c) { return starts_name(c) || is_digit(c); }
bool continues_character(char c) { return (static_cast<unsigned char>(c) & 0xc0) == 0x80; }

struct Token {
  enum Kind : std::uint8_t { number, text, name, symbol, end };
  Kind kind;
  std::string word;
  std::size_t offset;
};

class Lexer {
 public:
  explicit Lexer(std::string_view line) : line_(line) {}

  Token next() {
    skip([](char c) { return c == ' ' || c == '\t' || c == '\r'; });
    const std::size_t start = at_;
    const auto token = [&](Token::Kind kind) {
      return Token{kind, std::string(line_.substr(start, at_ - start)), start};
    };
    if (at_ == line_.size() || peek() == '#') return token(Token::end);
    if (peek() == '"') return {Token::text, quoted_text(), start};
    if (starts_name(peek())) {
      skip(continues_name);
      return token(Token::name);
    }
    if (is_digit(peek()) || (peek() == '.' && is_digit(peek(1)))) {
      skip_number();
      return token(Token::number);
    }
    const bool has_dot = is_dotted_operator();
    if (!has_dot && !std::string_view("+-*/^'(),;=").contains(peek())) {
      ++at_;
      skip(continues_character);
      throw Mistake{start, shown(token(Token::symbol).word) + " has no meaning in a formula",
                    line_[start] == '<' || line_[start] == '>'
                        ? "above, below, at_least and at_most compare entries with a number"
                        : "the operators are + - * / ^ .* ./ .^ and ' (a plain apostrophe); text goes in plain double "
                          "quotes, and # starts a comment"};
    }
    at_ += has_dot ? 2 : 1;
    return token(Token::symbol);
  }

 private:
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return at_ + ahead < line_.size() ? line_[at_ + ahead] : '\0';
  }
  [[nodiscard]] bool is_dotted_operator() const { return peek() == '.' && std::string_view("*/^'").contains(peek(1)); }

  void skip(bool (*wanted)(char)) {
    while (at_ < line_.size() && wanted(line_[at_])) ++at_;
  }

  void skip_number() {
    skip(is_digit);
    if (peek() == '.' && !is_dotted_operator()) ++at_;
    skip(is_digit);
    const std::size_t sign = peek(1) == '+' || peek(1) == '-' ? 1 : 0;
    if ((peek() == 'e' || peek() == 'E') && is_digit(peek(1 + sign))) at_ += 1 + sign;
    skip(is_digit);
  }

  /// A quote inside is written twice.
  std::string quoted_text() {
    const std::size_t start = at_++;
    std::string text;
    for (; at_ < line_.size(); text += line_[at_++]) {
      if (peek() == '"' && (++at_, peek() != '"')) return text;
    }
    throw Mistake{start, "this quote is never closed"};
  }

  std::string_view line_;
  std::size_t at_ = 0;
};

class Parser {
 public:
  explicit Parser(std::string_view line) : lexer_(line), token_(lexer_.next()) {}

  std::vector<Statement> statements() {
    std::vector<Statement> all;
    while (token_.kind != Token::end) {
      if (take({";"})) continue;
      all.push_back(statement());
      all.back().formula = std::exchange(out_, {});
      if (token_.kind != Token::end && !is(";"))
        throw Mistake{token_.offset,
                      is(")") ? "this parenthesis closes nothing" : "expected an operator before " + found(),
                      is(")") || is(",") || is("=") ? "" : "a product is written with *, and a function as name(...)"};
    }
    return all;
  }

 private:
  [[nodiscard]] bool is(std::string_view symbol) const { return token_.kind == Token::symbol && token_.word == symbol; }
  [[nodiscard]] std::string found() const { return token_.kind == Token::end ? "the end" : shown(token_.word); }
  Token advance() { return std::exchange(token_, lexer_.next()); }

  std::optional<Token> take(std::initializer_list<std::string_view> symbols) {
    return std::ranges::any_of(symbols, [&](std::string_view symbol) { return is(symbol); }) ? std::optional(advance())
                                                                                             : std::nullopt;
  }
  void call(const Token& token, std::size_t arguments) {
    out_.push_back({Instruction::call, token.word, token.offset, arguments});
  }

  Statement statement() {
    const Token first = token_;
    if (first.kind == Token::name) {
      if (const Token second = Lexer(lexer_).next(); second.kind == Token::symbol && second.word == "=") {
        if (!is_name(first.word))
          throw Mistake{first.offset, shown(first.word) + " is a word of the language", "choose another name"};
        advance();
        advance();
        sum();
        return {Statement::assign, first.offset, first.word};
      }
      if (const auto word = statement_words.find(first.word); word != statement_words.end()) {
        advance();
        if (word->second == Statement::explain) {
          sum();
          return {word->second, first.offset};
        }
        const bool has_parentheses = take({"("}).has_value();
        const std::string topic = word->second == Statement::help && token_.kind == Token::name ? advance().word : "";
        if (has_parentheses || take({"("})) take({")"});
        return {word->second, first.offset, topic};
      }
    }
    sum();
    return {Statement::show, first.offset};
  }

  void sum() {
    product();
    while (const auto sign = take({"+", "-"})) {
      product();
      call(*sign, 2);
    }
  }

  void product() {
    with_signs(&Parser::power);
    while (const auto sign = take({"*", ".*", "/", "./"})) {
      with_signs(&Parser::power);
      call(*sign, 2);
    }
  }

  void with_signs(void (Parser::*rest)()) {
    const std::size_t offset = token_.offset;
    bool negative = false;
    while (const auto sign = take({"+", "-"})) negative = negative != (sign->word == "-");
    (this->*rest)();
    if (negative) call({Token::symbol, "-", offset}, 1);
  }

  void power() {
    operand();
    while (const auto sign = take({"'", ".'", "^", ".^"})) {
      if (sign->word.ends_with('\'')) {
        call({Token::symbol, "'", sign->offset}, 1);
      } else {
        with_signs(&Parser::operand);
        call(*sign, 2);
      }
    }
  }

  void operand() {
    if (is("(")) {
      in_parentheses(false);
      return;
    }
    if (token_.kind == Token::symbol || token_.kind == Token::end)
      throw Mistake{token_.offset, "expected a name, a number or a parenthesis, and found " + found(),
                    is("'") ? "text goes in double quotes; ' is the transpose" : ""};
    const Token token = advance();
    if (token.kind == Token::name && is("(")) {
      call(token, in_parentheses(true));
    } else {
      out_.push_back({static_cast<Instruction::Kind>(token.kind), token.word, token.offset});
    }
  }

  /// Returns the number of formulas inside.
  std::size_t in_parentheses(bool is_list) {
    const std::size_t open = advance().offset;
    if (++depth_ > deepest_nesting)
      throw Mistake{open, fmt::format("parentheses are nested more than {} deep", deepest_nesting),
                    "give the inner parts names: B = ...; ..."};
    std::size_t count = 0;
    for (bool more = !is_list || !is(")"); more; more = is_list && take({","})) {
      sum();
      ++count;
    }
    if (token_.kind == Token::end || is(";")) throw Mistake{open, "this parenthesis is never closed"};
    if (!take({")"}))
      throw Mistake{token_.offset, "expected an operator or a closing parenthesis, and found " + found()};
    --depth_;
    return count;
  }

  Lexer lexer_;
  Token token_;
  std::vector<Instruction> out_;
  std::size_t depth_ = 0;
};

}  // namespace

std::vector<Statement> parse(std::string_view line) { return Parser(line).statements(); }

std::vector<std::string> assigned_names(std::string_view line) {
  std::vector<std::string> names;
  try {
    Lexer lexer(line);
    for (Token before{}, token = lexer.next(); token.kind != Token::end; before = std::exchange(token, lexer.next())) {
      if (before.kind == Token::name && token.kind == Token::symbol && token.word == "=") names.push_back(before.word);
    }
  } catch (const Mistake&) {
    return names;
  }
  return names;
}

bool is_name(std::string_view word) {
  return !word.empty() && starts_name(word[0]) && std::ranges::all_of(word, continues_name) &&
         !statement_words.contains(word);
}

std::string with_home(const std::string& path) {
  return path.starts_with("~/") ? detail::environment("HOME") + path.substr(1) : path;
}

std::vector<std::string> keywords() {
  std::vector<std::string> words;
  words.reserve(statement_words.size());
  for (const auto& [word, kind] : statement_words) words.push_back(word);
  return words;
}

UsageError pointing_at(const Mistake& mistake, std::string_view line, std::string_view source) {
  constexpr std::size_t context = 60;  // bytes shown on each side
  const auto characters = [](std::string_view text) {
    return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, continues_character));
  };
  std::size_t begin = mistake.offset - std::min(mistake.offset, context);
  std::size_t end = std::min(line.size(), mistake.offset + context);
  while (begin < mistake.offset && continues_character(line[begin])) ++begin;
  while (end < line.size() && end < mistake.offset + 2 * context && continues_character(line[end])) ++end;
  std::string part(line.substr(begin, end - begin));
  std::ranges::replace_if(part, [](char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }, ' ');
  return UsageError{fmt::format("{}, column {}: {}\n  {}\n  {:>{}}{}", source,
                                characters(line.substr(0, mistake.offset)) + 1, mistake.cause, part, '^',
                                characters(line.substr(begin, mistake.offset - begin)) + 1,
                                mistake.way_out.empty() ? "" : "\n  " + mistake.way_out)};
}

}  // namespace trivet::cli
