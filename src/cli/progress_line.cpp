#include "progress_line.hpp"

#include <lacuna/detail/base/message.hpp>
#include <lacuna/io/detail/input.hpp>
#include <lacuna/io/detail/text.hpp>

#include <filesystem>

namespace lacuna::cli {
namespace {

using Clock = std::chrono::steady_clock;

/// Nobody wonders about a shorter wait.
constexpr std::chrono::milliseconds patience(500);
constexpr std::chrono::milliseconds between_updates(100);

}  // namespace

ProgressLine::ProgressLine(std::ostream& terminal, const std::string& path)
    : terminal_(terminal),
      name_(detail::quote(std::filesystem::path(path).filename().string())),
      next_update_(Clock::now() + patience) {}

void ProgressLine::update(std::int64_t done, std::int64_t total) {
  if (done == total) return show("");
  if (Clock::now() < next_update_) return;
  next_update_ = Clock::now() + between_updates;
  const auto percent =
      static_cast<int>(100 * static_cast<double>(done) / static_cast<double>(total));
  show(detail::concat("reading ", name_, ": ",
                      total == detail::ByteSource::unknown_size
                          ? detail::concat(done / 1'000'000, " MB")
                          : detail::concat(percent, "%")));
}

// Spaces and carriage returns work on every terminal.
void ProgressLine::show(const std::string& text) {
  if (text.empty() && shown_ == 0) return;
  const std::size_t left_over = shown_ > text.size() ? shown_ - text.size() : 0;
  terminal_ << detail::concat(text, std::string(left_over, ' '), "\r") << std::flush;
  shown_ = text.size();
}

}  // namespace lacuna::cli
