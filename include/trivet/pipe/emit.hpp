#pragma once

#include <functional>
#include <tuple>
#include <type_traits>

#include "trivet/pipe/batch.hpp"

namespace trivet {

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
  explicit Emit(detail::BlockSink out) : out_(out) {}

  template <class U = typename detail::Braced<T>::type>
  void operator()(U&& record) {
    batch_->column.push(std::forward<U>(record));
    if (batch_->column.size() == detail::batch_records) flush();
  }

  /// Passes on what has been emitted. The pipe does this itself.
  [[gnu::noinline]] void flush() {
    if (batch_->column.size() > 0) out_(std::exchange(batch_, std::make_shared<detail::Batch<T>>()));
  }

 private:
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
template <class... T>
struct OwnedType<std::tuple<T...>> : std::type_identity<std::tuple<Owned<T>...>> {};

template <class T>
using Ref = typename Column<T>::Ref;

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

template <class F, class T>
using Result = std::invoke_result_t<const F&, decltype(argument<F, T>(std::declval<Ref<T>>()))>;

template <class R, class A, class U>
U emitted_by(const std::function<R(A, Emit<U>&)>&);

/// The `U` of a function that takes a record and an `Emit<U>&`.
template <class F>
using Emitted = decltype(emitted_by(std::function(std::declval<F>())));

}  // namespace detail
}  // namespace trivet
