#include "fusion.hpp"

#include <cmath>
#include <numeric>
#include <stdexcept>

namespace ppsuite {
namespace {

constexpr size_t kNone = SIZE_MAX;

struct Vote {
  Box box;
  double score;  // times its model's weight
  int64_t label, source;
  size_t model;
};

// The votes of one class, best first.
struct Votes {
  const Vote *first, *last;
  const Vote* begin() const { return first; }
  const Vote* end() const { return last; }
  size_t size() const { return static_cast<size_t>(last - first); }
};

// Cuts one axis into cells of about half a box's mean length.
class Axis {
 public:
  Axis(Votes votes, double Box::*low, double Box::*high) {
    double end = start_ = votes.first->box.*low, total = 0;
    for (const Vote& vote : votes) {
      start_ = std::min(start_, vote.box.*low);
      end = std::max(end, vote.box.*high);
      total += vote.box.*high - vote.box.*low;
    }
    const double count = static_cast<double>(votes.size());
    cells = static_cast<size_t>(std::max(1.0, std::min(std::sqrt(count), 2 * count * (end - start_) / total)));
    scale_ = static_cast<double>(cells) / (end - start_);
  }

  size_t cell(double place) const {
    const double scaled = (place - start_) * scale_;
    return scaled > 0 ? static_cast<size_t>(std::min(scaled, static_cast<double>(cells - 1))) : 0;
  }

  size_t cells;

 private:
  double start_, scale_;
};

// The clusters' boxes, filed by their centres so that a search looks only at neighbours. An IoU above t puts two
// centres within (1 - t) / 2t of either box's width and height.
class Clusters {
 public:
  Clusters(Votes votes, double iou)
      : iou_(iou),
        reach_(iou > 0 ? (1 - iou) / (2 * iou) + 1e-6 : HUGE_VAL),
        x_(votes, &Box::left, &Box::right),
        y_(votes, &Box::top, &Box::bottom),
        heads_(x_.cells * y_.cells, kNone) {}

  // The cluster that the box overlaps most, above the threshold; of equals the oldest. Else a new one.
  size_t join(const Box& box) {
    const double x = (box.left + box.right) / 2, across = reach_ * (box.right - box.left);
    const double y = (box.top + box.bottom) / 2, down = reach_ * (box.bottom - box.top);
    const size_t left = x_.cell(x - across), right = x_.cell(x + across), bottom = y_.cell(y + down);
    size_t best = kNone;
    double most = iou_;
    for (size_t row = y_.cell(y - down); row <= bottom; ++row) {
      for (size_t column = left; column <= right; ++column) {
        for (size_t i = heads_[row * x_.cells + column]; i != kNone; i = next_[i]) {
          const double iou = box_iou(boxes[i], box);
          if (iou > most || (iou == most && best != kNone && i < best)) best = i, most = iou;
        }
      }
    }
    if (best != kNone) return best;
    boxes.push_back(box);
    next_.push_back(head(box));
    return head(box) = boxes.size() - 1;
  }

  void move(size_t cluster, const Box& box) {
    size_t *from = &head(boxes[cluster]), *to = &head(box);
    boxes[cluster] = box;
    if (from == to) return;
    while (*from != cluster) from = &next_[*from];
    *from = next_[cluster];
    next_[cluster] = *to;
    *to = cluster;
  }

  std::vector<Box> boxes;

 private:
  size_t& head(const Box& box) {
    return heads_[y_.cell((box.top + box.bottom) / 2) * x_.cells + x_.cell((box.left + box.right) / 2)];
  }

  double iou_, reach_;
  Axis x_, y_;
  std::vector<size_t> heads_, next_;  // a linked list for each cell
};

// A weighted mean of boxes. With no weight at all it is the first box.
struct Mean {
  Box box;
  double weight = 0;

  void add(const Box& other, double more) {
    if (!(more > 0)) return;
    const double share = more / (weight += more);
    for (double Box::*side : {&Box::left, &Box::top, &Box::right, &Box::bottom}) {
      box.*side += share * (other.*side - box.*side);
    }
  }
};

void weighted_fusion(Votes votes, const std::vector<double>& weights, const FusionSettings& settings,
                     std::vector<FusedBox>& fused) {
  struct Members {
    const Vote* best;
    Mean mean;
    double count = 0, box_weights = 0, model_weights = 0, ceiling = 1;
  };
  Clusters clusters(votes, settings.iou);
  std::vector<Members> all;
  std::vector<bool> present(votes.size() * weights.size());
  for (const Vote& vote : votes) {
    const size_t cluster = clusters.join(vote.box), seat = cluster * weights.size() + vote.model;
    if (cluster == all.size()) all.push_back({&vote, {vote.box}});
    Members& members = all[cluster];
    members.mean.add(vote.box, vote.score);
    members.count += 1;
    members.box_weights += weights[vote.model];
    members.ceiling = std::max(members.ceiling, vote.score / weights[vote.model]);
    if (!present[seat]) members.model_weights += weights[vote.model];
    present[seat] = true;
    if (members.count > 1) clusters.move(cluster, members.mean.box);
  }

  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  const double heaviest = *std::max_element(weights.begin(), weights.end());
  const double models = static_cast<double>(weights.size() - std::count(weights.begin(), weights.end(), 0.0));
  const auto score = [&](const Members& members) {
    const double sum = members.mean.weight;
    if (settings.score == FusedScore::max) return members.best->score / heaviest;
    if (settings.score == FusedScore::box_and_model_avg) return sum / members.box_weights * members.model_weights / total;
    if (settings.score == FusedScore::absent_model_aware_avg) {
      return sum / (members.box_weights + total - members.model_weights);
    }
    if (settings.overflow) return sum / total;
    // Several boxes of one heavy model would pass 1.
    return std::min(sum / members.count * std::min(members.count, models) / total, members.ceiling);
  };
  for (const Members& members : all) fused.push_back({members.mean.box, score(members), members.best->source});
}

void non_maximum_weighted(Votes votes, double iou, std::vector<FusedBox>& fused) {
  Clusters clusters(votes, iou);
  std::vector<Mean> means;
  const size_t start = fused.size();
  for (const Vote& vote : votes) {
    const size_t cluster = clusters.join(vote.box);
    if (cluster == means.size()) {
      means.push_back({vote.box});
      fused.push_back({vote.box, vote.score, vote.source});
    }
    means[cluster].add(vote.box, vote.score * box_iou(clusters.boxes[cluster], vote.box));
    fused[start + cluster].box = means[cluster].box;
  }
}

void suppress(Votes votes, double iou, std::vector<FusedBox>& fused) {
  Clusters kept(votes, iou);
  for (const Vote& vote : votes) {
    const size_t fresh = kept.boxes.size();
    if (kept.join(vote.box) == fresh) fused.push_back({vote.box, vote.score, vote.source});
  }
}

void suppress_softly(Votes votes, const FusionSettings& settings, std::vector<FusedBox>& fused) {
  std::vector<FusedBox> waiting;
  for (const Vote& vote : votes) {
    if (vote.score > settings.least_decayed) waiting.push_back({vote.box, vote.score, vote.source});
  }
  for (size_t best = 0; !waiting.empty();) {
    const FusedBox leader = waiting[best];
    const size_t taken = best;
    size_t left = best = 0;
    fused.push_back(leader);
    for (size_t i = 0; i < waiting.size(); ++i) {
      FusedBox other = waiting[i];
      const double iou = box_iou(leader.box, other.box);
      if (settings.method == FusionMethod::soft_nms_linear) {
        if (iou > settings.iou) other.score *= 1 - iou;
      } else if (iou > 0) {
        other.score *= std::exp(-iou * iou / settings.sigma);
      }
      if (i == taken || !(other.score > settings.least_decayed)) continue;
      waiting[left] = other;
      if (other.score > waiting[best].score) best = left;
      ++left;
    }
    waiting.resize(left);
  }
}

// What each method multiplies a model's scores by.
std::vector<double> scaled_weights(const FusionSettings& settings, size_t models) {
  std::vector<double> weights = settings.weights;
  if (weights.empty()) return std::vector<double>(models, 1);
  if (weights.size() != models) throw std::invalid_argument("fusion takes one weight for each model");
  double divisor = std::accumulate(weights.begin(), weights.end(), 0.0);
  if (settings.method == FusionMethod::nmw) divisor = *std::max_element(weights.begin(), weights.end());
  if (settings.method == FusionMethod::wbf) divisor = 1;
  for (double& weight : weights) weight /= divisor;
  return weights;
}

}  // namespace

std::vector<FusedBox> fuse(const Box* boxes, const double* scores, const int64_t* classes,
                           const std::vector<size_t>& counts, const FusionSettings& settings) {
  const std::vector<double> weights = scaled_weights(settings, counts.size());
  std::vector<Vote> votes;
  votes.reserve(std::accumulate(counts.begin(), counts.end(), size_t{0}));
  for (size_t model = 0, i = 0; model < counts.size(); ++model) {
    for (const size_t end = i + counts[model]; i < end; ++i) {
      Box box = boxes[i];
      if (box.right < box.left) std::swap(box.left, box.right);
      if (box.bottom < box.top) std::swap(box.top, box.bottom);
      const double area = box_area(box), score = scores[i] * weights[model];
      if (area > 0 && std::isfinite(area + score) && scores[i] >= settings.skip && weights[model] > 0) {
        votes.push_back({box, score, classes[i], static_cast<int64_t>(i), model});
      }
    }
  }
  const auto better = [](const auto& a, const auto& b) {
    return a.score != b.score ? a.score > b.score : a.source < b.source;
  };
  std::sort(votes.begin(), votes.end(),
            [&](const Vote& a, const Vote& b) { return a.label != b.label ? a.label < b.label : better(a, b); });

  std::vector<FusedBox> fused;
  for (const Vote *first = votes.data(), *end = first + votes.size(); first != end;) {
    const Votes own{first, std::find_if(first, end, [&](const Vote& vote) { return vote.label != first->label; })};
    switch (settings.method) {
      case FusionMethod::wbf: weighted_fusion(own, weights, settings, fused); break;
      case FusionMethod::nmw: non_maximum_weighted(own, settings.iou, fused); break;
      case FusionMethod::nms: suppress(own, settings.iou, fused); break;
      default: suppress_softly(own, settings, fused);
    }
    first = own.last;
  }
  std::sort(fused.begin(), fused.end(), better);
  return fused;
}

}  // namespace ppsuite
