#pragma once

#include <string>

#include "accel/accel.h"
#include "analysis/analysis.hpp"

// When a GPU is worth using. These rules go by the pattern, the options and the card, never by a
// clock.
namespace cholfact {

/// Why a process with this many flops should leave them to the CPU; empty if it should look for a
/// GPU. Throws a resource error if the options demand a GPU and libaccel is not linked.
std::string reason_against_gpu(double flops, const Options& options);

/// The same, where the flops include those of these fronts, which may be too thin for a GPU.
std::string reason_against_gpu(double flops, const std::vector<Supernode>& fronts,
                               const Options& options);

/// Whether fronts that are left to the CPU as too little work should go to the GPU after all if
/// their values lie there. CUDA has then started, and the CPU would have to fetch everything.
bool gains_from_gpu_memory(const std::vector<Supernode>& fronts, const Options& options);

/// Why this many threads should not hand their work to this card; empty if they should.
std::string reason_against_card(const accel_counters& card, int threads, const Options& options);

/// Whether the card drives a display whose watchdog might end the launch for one wave of these
/// fronts. The dense routines' launches are short.
bool may_trip_watchdog(const accel_counters& card, const std::vector<Supernode>& fronts);

/// A streamed part with fewer flops is left to the CPU.
double least_streamed_flops(const Options& options);

/// Throws a resource error if the options demand a GPU, which is missing for this reason.
void require_gpu_is_optional(const Options& options, const std::string& reason);

/// Options::block_size, or its default.
Index block_size_for(const Options& options, int ranks = 1, bool are_on_gpus = false);

/// As analyse_pattern, for this many processes like this one: the supernodes suit a GPU if each
/// would keep its part of the tree on one. CUDA starts meanwhile, if the size calls for it.
Analysis analyse_for_device(const SymmetricMatrix& a, const Options& options, AnalysisRun& run,
                            int processes = 1);

/// The same for one process, but it revises an earlier analysis if there is one that allows it.
Analysis reanalyse_for_device(const SymmetricMatrix& a, const Analysis* earlier,
                              const Options& options, AnalysisRun& run);

}  // namespace cholfact
