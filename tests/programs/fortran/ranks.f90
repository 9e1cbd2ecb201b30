! Calls all of cholfact.f90 on two ranks, each with one column of A = [3 2; 2 9]. A + I = L L^T for
! L = [2 0; 1 3].
module listeners
  use, intrinsic :: iso_c_binding
contains
  integer(c_int) function cancel_on_request(request, share) bind(c)
    integer(c_int), intent(in) :: request
    real(c_double), value :: share
    cancel_on_request = merge(request, 0, share >= 0)
  end function
end module

program ranks
  use cholfact
  use listeners
  use mpi
  implicit none
  integer :: rank, error
  integer(c_int), target :: request = 0
  integer(c_int32_t), target :: order(2) = [1, 2]
  integer(c_int32_t) :: rows(3), permutation(2), steps
  integer(c_int64_t) :: starts(3)
  integer(c_int64_t), parameter :: one = 1
  real(c_double) :: column(2), values(3), b(1), x(1), logdet, pivots(1), estimate, scaled
  type(c_ptr) :: solver, sibling
  type(cholfact_options) :: options
  type(cholfact_statistics) :: statistics
  type(cholfact_inertia) :: inertia

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  column = merge([3, 2], [2, 9], rank == 0)
  options = cholfact_options(size=c_sizeof(options), threads=3, accel=CHOLFACT_ACCEL_OFF, &
    ordering=CHOLFACT_ORDER_GIVEN, permutation=c_loc(order), permutation_size=2, &
    on_progress=c_funloc(cancel_on_request), listener=c_loc(request))
  call expect(cholfact_mpi_create(MPI_COMM_WORLD, options, solver) == CHOLFACT_OK)
  call expect(cholfact_analyse(solver, one, one * [1, 3], one * [1, 2], CHOLFACT_BASE_1) == CHOLFACT_OK)

  call expect(cholfact_factorize(solver, column, -2.5d0, CHOLFACT_HOST) == CHOLFACT_NOT_POSITIVE_DEFINITE)
  call expect(cholfact_failed_row() == 2)
  call expect(index(cholfact_message(), 'row 2 is not positive') > 0)
  request = rank
  call expect(cholfact_factorize(solver, column, 1d0, CHOLFACT_HOST) == CHOLFACT_CANCELLED)
  request = 0
  call expect(cholfact_factorize(solver, column, 1d0, CHOLFACT_HOST) == CHOLFACT_OK)

  b = merge(2, 7, rank == 0)
  call expect(cholfact_solve(solver, CHOLFACT_L, one, b, one, x, one, CHOLFACT_HOST) == CHOLFACT_OK)
  call expect(abs(x(1) - (rank + 1)) < 1d-15)
  call expect(cholfact_logdet(solver, logdet) == CHOLFACT_OK)
  call expect(abs(logdet - log(36d0)) < 1d-14)
  call expect(cholfact_pivots(solver, pivots) == CHOLFACT_OK)
  call expect(abs(pivots(1) - merge(4, 9, rank == 0)) < 1d-14)

  ! (A + I) [1 2]^T = [8 22]^T.
  b = merge(8, 22, rank == 0)
  x = 1.5d0
  call expect(cholfact_refine(solver, column, one, b, one, x, one, CHOLFACT_HOST, 1, steps) == CHOLFACT_OK)
  call expect(steps == 1 .and. abs(x(1) - (rank + 1)) < 1d-15)
  x = 0
  call expect(cholfact_refine(solver, column, one, b, one, x, one, CHOLFACT_HOST, 5) == CHOLFACT_OK)
  call expect(abs(x(1) - (rank + 1)) < 1d-15)

  ! A + I has the norm 12, and its inverse [10 -2; -2 4] / 36 the norm 1/3. Scaled, it is [1 r; r 1]
  ! for r = 1 / sqrt(10), whose condition is (1 + r) / (1 - r).
  call expect(cholfact_condition(solver, column, CHOLFACT_HOST, estimate, scaled) == CHOLFACT_OK)
  call expect(abs(estimate - 4) < 1d-14)
  call expect(abs(scaled - (sqrt(10d0) + 1) / (sqrt(10d0) - 1)) < 1d-14)
  estimate = 0
  call expect(cholfact_condition(solver, column, CHOLFACT_HOST, scaled=estimate) == CHOLFACT_OK)
  call expect(estimate == scaled)

  call expect(cholfact_mpi_create(MPI_COMM_WORLD, solver=sibling) == CHOLFACT_OK)
  call expect(cholfact_share_analysis(sibling, solver) == CHOLFACT_OK)
  call expect(cholfact_factorize(sibling, column, 0d0, CHOLFACT_HOST) == CHOLFACT_OK)

  call expect(cholfact_export_l(solver, starts, rows, values) == CHOLFACT_OK)
  call expect(cholfact_export_p(solver, permutation) == CHOLFACT_OK)
  if (rank == 0) then
    call expect(all(starts == [1, 3, 4]) .and. all(rows == [1, 2, 2]) .and. all(permutation == order))
    call expect(all(abs(values - [2, 1, 3]) < 1d-15))
  end if
  statistics%size = c_sizeof(statistics)
  call expect(cholfact_get_statistics(solver, statistics) == CHOLFACT_OK)
  call expect(statistics%nnz_l == 3 .and. statistics%flops == 5 .and. statistics%threads == 3)
  call expect(statistics%ordering == CHOLFACT_ORDER_GIVEN .and. statistics%gpu_reason(1) == 'l')
  call cholfact_destroy(solver)

  ! The sibling has a factor of A itself, and outlives the solver. A [1 2]^T = [7 20]^T.
  b = merge(7, 20, rank == 0)
  call expect(cholfact_solve(sibling, CHOLFACT_A, one, b, one, x, one, CHOLFACT_HOST) == CHOLFACT_OK)
  call expect(abs(x(1) - (rank + 1)) < 1d-15)
  ! Its inverse is [9 -2; -2 3] / 23.
  call expect(cholfact_inverse_diagonal(sibling, x, CHOLFACT_HOST) == CHOLFACT_OK)
  call expect(abs(23 * x(1) - merge(9, 3, rank == 0)) < 1d-14)
  call expect(cholfact_selected_inverse(sibling, column, CHOLFACT_HOST) == CHOLFACT_OK)
  call expect(all(abs(23 * column - merge([9, -2], [-2, 3], rank == 0)) < 1d-14))
  call expect(cholfact_export_inverse(sibling, starts, rows, values) == CHOLFACT_OK)
  call expect(rank > 0 .or. all(abs(23 * values - [9, -2, 3]) < 1d-14))
  call expect(cholfact_solve_at(sibling, 1, one * [1, 1 + rank], [1], [23d0], 1, [1], x, one) == CHOLFACT_OK)
  call expect(abs(x(1) - merge(-2, 3, rank == 0)) < 1d-14)
  call cholfact_destroy(sibling)

  ! Each rank alone, with A as triplets. With its shifts it is [4 2; 2 -1].
  options = cholfact_options(matrix_type=CHOLFACT_INDEFINITE)
  call expect(options%size == c_sizeof(options) .and. inertia%size == c_sizeof(inertia))
  call expect(cholfact_create(options, solver) == CHOLFACT_OK)
  call expect(cholfact_analyse_triplets(solver, 2, 4 * one, [1, 1, 2, 1], [1, 2, 2, 1], &
    CHOLFACT_BASE_1) == CHOLFACT_OK)
  call expect(cholfact_set_signs(solver, [1, -1]) == CHOLFACT_OK)
  call expect(cholfact_factorize_shifted(solver, [1d0, 2d0, 9d0, 2d0], 1d0, -10d0, CHOLFACT_HOST) == CHOLFACT_OK)
  call expect(cholfact_get_inertia(solver, inertia) == CHOLFACT_OK)
  call expect(cholfact_logdet(solver, logdet) == CHOLFACT_OK)
  call expect(inertia%negative == 1 .and. inertia%sign == -1 .and. abs(logdet - log(8d0)) < 1d-14)
  call expect(cholfact_null_space(solver, column) == CHOLFACT_OK)

  ! That factor, through a file beside the program.
  block
    character(4096) :: path
    integer(c_int64_t) :: n
    call get_command_argument(0, path)
    path = trim(path) // achar(48 + rank) // c_null_char
    call expect(cholfact_save(solver, path) == CHOLFACT_OK)
    call cholfact_destroy(solver)
    call expect(cholfact_create(solver=solver) == CHOLFACT_OK)
    call expect(cholfact_load(solver, path, n) == CHOLFACT_OK)
    call expect(cholfact_get_statistics(solver, statistics) == CHOLFACT_OK)
    call expect(n == 2 .and. statistics%has_factor == 1 .and. statistics%matrix_type == CHOLFACT_INDEFINITE)
    call expect(cholfact_load_for(solver, path, 2, [1, 3, 4], [1, 2, 2], CHOLFACT_BASE_1, [3d0, 2d0, 9d0]) == CHOLFACT_OK)
    call expect(cholfact_load_for(solver, path, 2, [1, 3, 4], [1, 2, 2], CHOLFACT_BASE_1, [4d0, 2d0, 9d0]) == CHOLFACT_BAD_INPUT)
    call cholfact_destroy(solver)
  end block

  ! [4 2; 2 9] onto its second row.
  block
    integer(c_int32_t), target :: kept(1) = [2]
    call expect(cholfact_create(cholfact_options(schur_rows=c_loc(kept), schur_size=1), solver) == CHOLFACT_OK)
    call expect(cholfact_analyse(solver, 2, [1, 3, 4], [1, 2, 2], CHOLFACT_BASE_1) == CHOLFACT_OK)
    call expect(cholfact_factorize(solver, [4d0, 2d0, 9d0], 0d0, CHOLFACT_HOST) == CHOLFACT_OK)
    call expect(cholfact_schur_complement(solver, x, one, CHOLFACT_HOST) == CHOLFACT_OK)
    call expect(cholfact_solve(solver, CHOLFACT_CONDENSE, one, [6d0, 11d0], 2 * one, column, 2 * one, CHOLFACT_HOST) == CHOLFACT_OK)
    call expect(abs(x(1) - 8) + abs(column(2) - 8) < 1d-14)
    call cholfact_destroy(solver)
  end block

  ! That matrix in floats.
  block
    real(c_float) :: solution(2)
    call expect(cholfact_create(cholfact_options(precision=CHOLFACT_SINGLE), solver) == CHOLFACT_OK)
    call expect(cholfact_analyse(solver, 2, [1, 3, 4], [1, 2, 2], CHOLFACT_BASE_1) == CHOLFACT_OK)
    call expect(cholfact_factorize_floats(solver, [4.0, 2.0, 9.0], 0d0) == CHOLFACT_OK)
    call expect(cholfact_solve_floats(solver, one, [6.0, 11.0], solution) == CHOLFACT_OK)
    call expect(cholfact_get_statistics(solver, statistics) == CHOLFACT_OK)
    call expect(statistics%precision == CHOLFACT_SINGLE .and. sum(abs(solution - 1)) < 1e-6)
    call cholfact_destroy(solver)
  end block

  ! That matrix in a batch, beside one that is not positive definite.
  block
    type(c_ptr) :: batch
    integer(c_int32_t) :: statuses(2)
    real(c_double) :: solutions(2, 2), logdets(2)
    call expect(cholfact_create(solver=solver) == CHOLFACT_OK)
    call expect(cholfact_analyse(solver, 2, [1, 3, 4], [1, 2, 2], CHOLFACT_BASE_1) == CHOLFACT_OK)
    call expect(cholfact_batch_create(solver, 2, batch) == CHOLFACT_OK)
    call expect(cholfact_batch_set_stream(batch, c_null_ptr) == CHOLFACT_OK)
    call expect(cholfact_batch_factorize(batch, [3d0, 2d0, 8d0, 1d0, 2d0, 1d0], [1d0, 0d0], CHOLFACT_HOST) == CHOLFACT_OK)
    call expect(cholfact_batch_solve(batch, one, [6d0, 11d0, 0d0, 0d0], 2 * one, solutions, 2 * one, CHOLFACT_HOST) == CHOLFACT_OK)
    call expect(cholfact_batch_outcomes(batch, statuses, logdets=logdets) == CHOLFACT_NOT_POSITIVE_DEFINITE)
    call expect(statuses(1) == CHOLFACT_OK .and. sum(abs(solutions(:, 1) - 1)) + abs(logdets(1) - log(32d0)) < 1d-14)
    call cholfact_batch_destroy(batch)
    call cholfact_destroy(solver)
  end block
  call MPI_Finalize(error)
  print *, 'right'

contains

  subroutine expect(truth)
    logical, intent(in) :: truth
    if (.not. truth) error stop cholfact_message()
  end subroutine

end program
