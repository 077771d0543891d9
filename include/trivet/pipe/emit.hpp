#pragma once

#include <functional>
#include <tuple>
#include <type_traits>

#include "trivet/pipe/batch.hpp"

namespace trivet {

template <class T>
class Pipe;

namespace detail {

/// What a braced list gives for a record: its text need not be owned.
template <class T>
struct Braced : std::type_identity<T> {};
template <>
struct Braced<std::string> : std::type_identity<std::string_view> {};
template <class A, class B>
struct Braced<std::pair<A, B>> : std::type_identity<std::pair<typename Braced<A>::type, typename Braced<B>::type>> {};

}  // namespace detail

/// Takes the records that a function produces. A view that it is given is copied at once.
template <class T>
class Emit {
 public:
  /// `expected` is how many records there may be, if that is known.
  explicit Emit(detail::BlockSink out, std::size_t expected = 0) : out_(out) {
    if (expected > 0) batch_->column.reserve(std::min(expected, detail::batch_records), {});
  }

  template <class U = typename detail::Braced<T>::type>
  void operator()(U&& record) {
    batch_->column.push(std::forward<U>(record));
    if (batch_->column.size() == detail::batch_records) pass_on(detail::batch_records);
  }

  /// Passes on what has been emitted. The pipe does this itself.
  void flush() {
    if (waiting() > 0) pass_on(0);
  }
  /// How many records have not been passed on.
  [[nodiscard]] std::size_t waiting() const { return batch_->column.size(); }

 private:
  [[gnu::noinline]] void pass_on(std::size_t expected) {
    out_(std::exchange(batch_, std::static_pointer_cast<detail::Batch<T>>(batch_->fresh(expected))));
  }

  detail::BlockSink out_;
  std::shared_ptr<detail::Batch<T>> batch_ = std::make_shared<detail::Batch<T>>();
};

namespace detail {

template <class T>
struct OwnedType {
  using type = T;
};

/// The record type that holds a function's result: text is owned, also inside pairs and tuples.
template <class T>
using Owned = typename OwnedType<std::decay_t<T>>::type;

template <>
struct OwnedType<std::string_view> : std::type_identity<std::string> {};
template <>
struct OwnedType<const char*> : std::type_identity<std::string> {};
template <class A, class B>
struct OwnedType<std::pair<A, B>> : std::type_identity<std::pair<Owned<A>, Owned<B>>> {};
template <class T>
struct OwnedType<std::optional<T>> : std::type_identity<std::optional<Owned<T>>> {};
template <class... T>
struct OwnedType<std::tuple<T...>> : std::type_identity<std::tuple<Owned<T>...>> {};

template <class T>
using Ref = typename Column<T>::Ref;

/// A whole `T` from a `Ref<T>`, with no copy where that is one already.
template <class T>
using Argument = std::conditional_t<std::is_reference_v<Ref<T>>, const T&, T>;

/// What `F` is called with: a view of the record if it takes one, and otherwise a copy.
///
/// Call `f(argument(...))` directly, in the expression that uses the result. A conversion of the argument then lives
/// as long as a view of it that `f` returns, which it would not inside `std::invoke`.
template <class F, class T, class... More>
decltype(auto) argument(const std::remove_reference_t<Ref<T>>& record) {
  if constexpr (std::is_invocable_v<const F&, decltype(record), More...>) {
    return record;
  } else {
    return T(record);
  }
}

template <class F, class T, class... More>
using Result = std::invoke_result_t<const F&, decltype(argument<F, T, More...>(std::declval<Ref<T>>())), More...>;

template <class U>
U emitted_to(Emit<U>&);
template <class R, class... A>
auto emitted_by(const std::function<R(A...)>&)
    -> decltype(emitted_to(std::declval<std::tuple_element_t<sizeof...(A) - 1, std::tuple<A...>>>()));

/// The `U` of a function whose last parameter is an `Emit<U>&`.
template <class F>
using Emitted = decltype(emitted_by(std::function(std::declval<F>())));

}  // namespace detail
}  // namespace trivet
