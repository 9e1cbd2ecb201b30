#pragma once

// CUDA's threads, mappings and pinned memory stay with the parent of a fork, and a child that uses
// its handles hangs or crashes.
namespace accel {

/// Whether this process descends by fork from one that had started on the device.
bool is_forked();

/// Call before any use of the device. It throws a failure in such a process.
void claim_device();

}  // namespace accel
