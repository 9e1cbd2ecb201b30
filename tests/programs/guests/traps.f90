! Built with -ffpe-trap, and with the types as they are declared.
program traps
  use cholfact
  implicit none
  type(cholfact_options) :: options
  type(cholfact_statistics) :: statistics
  type(c_ptr) :: solver

  if (options%size /= c_sizeof(options) .or. statistics%size /= c_sizeof(statistics)) error stop 1
  options%ordering = CHOLFACT_ORDER_NATURAL
  if (cholfact_create(options, solver) /= CHOLFACT_OK) error stop 2
  if (cholfact_analyse(solver, 2, [1, 3, 4], [1, 2, 2], CHOLFACT_BASE_1) /= CHOLFACT_OK) error stop 3
  if (cholfact_factorize(solver, [1d0, 2d0, 1d0], 0d0, CHOLFACT_HOST) == CHOLFACT_OK) error stop 4
  print '(a)', cholfact_message()
  if (cholfact_factorize(solver, [1d0, 1d0, 1 + 1d-12], 0d0, CHOLFACT_HOST) /= CHOLFACT_OK) error stop 5
  if (cholfact_get_statistics(solver, statistics) /= CHOLFACT_OK) error stop 6
  if (statistics%nearly_singular /= 1 .or. statistics%smallest_pivot_row /= 2) error stop 7
  call cholfact_destroy(solver)
  stop
end program
