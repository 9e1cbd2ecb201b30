! cholfact.h and mpi.h for Fortran 2018; those state each routine's contract. Compile this file with
! your program, since a compiled module suits only one compiler. A solver is a type(c_ptr).
module cholfact
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: CHOLFACT_OK = 0, CHOLFACT_BAD_INPUT = 1, &
    CHOLFACT_NOT_POSITIVE_DEFINITE = 2, CHOLFACT_NO_RESOURCE = 3, CHOLFACT_CANCELLED = 4, &
    CHOLFACT_FAILED = 5, CHOLFACT_INACCURATE = 6
  integer(c_int32_t), parameter :: CHOLFACT_ORDER_AUTO = 0, CHOLFACT_ORDER_METIS = 1, &
    CHOLFACT_ORDER_AMD = 2, CHOLFACT_ORDER_NATURAL = 3, CHOLFACT_ORDER_GIVEN = 4, &
    CHOLFACT_ORDER_ND = 5
  integer(c_int64_t), parameter :: CHOLFACT_EFFORT_AUTO = 0, CHOLFACT_EFFORT_QUICK = 1, &
    CHOLFACT_EFFORT_BEST = 2
  integer(c_int32_t), parameter :: CHOLFACT_ACCEL_AUTO = 0, CHOLFACT_ACCEL_ON = 1, &
    CHOLFACT_ACCEL_OFF = 2
  integer(c_int64_t), parameter :: CHOLFACT_TRANSPORT_AUTO = 0, CHOLFACT_TRANSPORT_MPI = 1, &
    CHOLFACT_TRANSPORT_IPC = 2, CHOLFACT_TRANSPORT_PINNED = 3
  integer(c_int32_t), parameter :: CHOLFACT_CSC = 0, CHOLFACT_CSR = 1, CHOLFACT_LOWER = 2, &
    CHOLFACT_UPPER = 4, CHOLFACT_BASE_1 = 8, CHOLFACT_REANALYSE = 16
  integer(c_int32_t), parameter :: CHOLFACT_HOST = 0, CHOLFACT_GPU = 1
  integer(c_int32_t), parameter :: CHOLFACT_A = 0, CHOLFACT_L = 1, CHOLFACT_LT = 2, &
    CHOLFACT_P = 3, CHOLFACT_PT = 4, CHOLFACT_D = 5, CHOLFACT_CONDENSE = 6, CHOLFACT_EXPAND = 7
  integer(c_int64_t), parameter :: CHOLFACT_SPD = 0, CHOLFACT_INDEFINITE = 1, &
    CHOLFACT_SEMIDEFINITE = 2
  integer(c_int64_t), parameter :: CHOLFACT_DOUBLE = 0, CHOLFACT_MIXED = 1, CHOLFACT_SINGLE = 2

  ! In each type, `size` starts as the type's c_sizeof.
  type, bind(c) :: cholfact_options
    integer(c_size_t) :: size = 152
    integer(c_int32_t) :: threads = 0, accel = 0
    integer(c_int64_t) :: accel_memory = 0
    integer(c_int32_t) :: block_size = 0, ordering = 0
    type(c_ptr) :: permutation = c_null_ptr
    integer(c_int64_t) :: permutation_size = 0
    type(c_funptr) :: on_progress = c_null_funptr
    type(c_ptr) :: listener = c_null_ptr
    integer(c_int64_t) :: transport = 0
    integer(c_int64_t) :: right_hand_sides = 0
    integer(c_int64_t) :: ordering_effort = 0
    type(c_funptr) :: on_analysis_progress = c_null_funptr
    integer(c_int64_t) :: matrix_type = 0, most_refinements = 0
    real(c_double) :: accuracy = 0, null_tolerance = 0
    type(c_ptr) :: schur_rows = c_null_ptr
    integer(c_int64_t) :: schur_size = 0, precision = 0
  end type

  type, bind(c) :: cholfact_statistics
    integer(c_size_t) :: size = 944
    integer(c_int64_t) :: nnz_l = 0, flops = 0, predicted_bytes = 0
    integer(c_int32_t) :: ordering = 0, threads = 0
    integer(c_int64_t) :: gpu_used = 0
    real(c_double) :: gpu_flop_share = 0
    integer(c_int64_t) :: gpu_bytes = 0, bytes_to_gpu = 0, bytes_from_gpu = 0, graph_launches = 0
    character(kind=c_char) :: gpu_name(256) = c_null_char, gpu_reason(256) = c_null_char
    integer(c_int64_t) :: smallest_pivot_row = -1
    real(c_double) :: smallest_pivot_ratio = 1
    integer(c_int64_t) :: nearly_singular = 0
    real(c_double) :: asymmetry = 0
    character(kind=c_char) :: transport(32) = c_null_char
    integer(c_int64_t) :: matrix_type = 0, has_factor = 0, precision = 0
    character(kind=c_char) :: precision_note(256) = c_null_char
  end type

  type, bind(c) :: cholfact_inertia
    integer(c_size_t) :: size = 56
    integer(c_int64_t) :: positive = 0, negative = 0, zero = 0, regularized = 0, may_differ = 0
    integer(c_int64_t) :: sign = 0
  end type

  interface cholfact_analyse
    integer(c_int) function cholfact_analyse32(solver, n, starts, indices, format) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int32_t), value :: n, format
      integer(c_int32_t), intent(in) :: starts(*), indices(*)
    end function

    integer(c_int) function cholfact_analyse64(solver, n, starts, indices, format) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: n
      integer(c_int64_t), intent(in) :: starts(*), indices(*)
      integer(c_int32_t), value :: format
    end function
  end interface

  ! A path ends with c_null_char.
  ! A generic name would refuse a string for the array `path`, so these two take that.
  interface cholfact_load_for
    module procedure load_for32, load_for64
  end interface
  private :: load_for32, load_for64

  interface
    integer(c_int) function cholfact_load_for32(solver, path, n, starts, indices, format, values) &
        bind(c)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int32_t), value :: n
      integer(c_int32_t), intent(in) :: starts(*), indices(*)
      integer(c_int32_t), value :: format
      real(c_double), intent(in), optional :: values(*)
    end function

    integer(c_int) function cholfact_load_for64(solver, path, n, starts, indices, format, values) &
        bind(c)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int64_t), value :: n
      integer(c_int64_t), intent(in) :: starts(*), indices(*)
      integer(c_int32_t), value :: format
      real(c_double), intent(in), optional :: values(*)
    end function
  end interface

  interface cholfact_analyse_triplets
    integer(c_int) function cholfact_analyse_triplets32(solver, n, count, rows, columns, format) &
        bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int32_t), value :: n, format
      integer(c_int64_t), value :: count
      integer(c_int32_t), intent(in) :: rows(*), columns(*)
    end function

    integer(c_int) function cholfact_analyse_triplets64(solver, n, count, rows, columns, format) &
        bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: n, count
      integer(c_int64_t), intent(in) :: rows(*), columns(*)
      integer(c_int32_t), value :: format
    end function
  end interface

  interface
    integer(c_int) function cholfact_create(options, solver) bind(c)
      import
      type(cholfact_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: solver
    end function

    ! With mpi_f08, pass the communicator's MPI_VAL.
    integer(c_int) function cholfact_mpi_create(communicator, options, solver) &
        bind(c, name="cholfact_mpi_create_f")
      import
      integer(c_int), value :: communicator
      type(cholfact_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: solver
    end function

    subroutine cholfact_destroy(solver) bind(c)
      import
      type(c_ptr), value :: solver
    end subroutine

    integer(c_int) function cholfact_share_analysis(solver, other) bind(c)
      import
      type(c_ptr), value :: solver, other
    end function

    integer(c_int) function cholfact_factorize(solver, values, shift, memory) bind(c)
      import
      type(c_ptr), value :: solver
      real(c_double), intent(in) :: values(*)
      real(c_double), value :: shift
      integer(c_int32_t), value :: memory
    end function

    integer(c_int) function cholfact_set_signs(solver, signs) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int32_t), intent(in), optional :: signs(*)
    end function

    integer(c_int) function cholfact_factorize_floats(solver, values, shift) bind(c)
      import
      type(c_ptr), value :: solver
      real(c_float), intent(in) :: values(*)
      real(c_double), value :: shift
    end function

    integer(c_int) function cholfact_solve_floats(solver, columns, b, x) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: columns
      real(c_float), intent(in) :: b(*)
      real(c_float), intent(inout) :: x(*)
    end function

    integer(c_int) function cholfact_factorize_shifted(solver, values, positive_rows, &
        negative_rows, memory) bind(c)
      import
      type(c_ptr), value :: solver
      real(c_double), intent(in) :: values(*)
      real(c_double), value :: positive_rows, negative_rows
      integer(c_int32_t), value :: memory
    end function

    integer(c_int) function cholfact_solve(solver, system, columns, b, ldb, x, ldx, memory) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int32_t), value :: system, memory
      integer(c_int64_t), value :: columns, ldb, ldx
      real(c_double), intent(in) :: b(ldb, *)
      real(c_double), intent(inout) :: x(ldx, *)
    end function

    integer(c_int) function cholfact_refine(solver, values, columns, b, ldb, x, ldx, memory, &
        most_steps, steps) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: columns, ldb, ldx
      real(c_double), intent(in) :: values(*), b(ldb, *)
      real(c_double), intent(inout) :: x(ldx, *)
      integer(c_int32_t), value :: memory, most_steps
      integer(c_int32_t), intent(out), optional :: steps
    end function

    integer(c_int) function cholfact_condition(solver, values, memory, estimate, scaled) bind(c)
      import
      type(c_ptr), value :: solver
      real(c_double), intent(in) :: values(*)
      integer(c_int32_t), value :: memory
      real(c_double), intent(out), optional :: estimate, scaled
    end function

    integer(c_int) function cholfact_pivots(solver, pivots) bind(c)
      import
      type(c_ptr), value :: solver
      real(c_double), intent(out) :: pivots(*)
    end function

    integer(c_int) function cholfact_logdet(solver, logdet) bind(c)
      import
      type(c_ptr), value :: solver
      real(c_double), intent(out) :: logdet
    end function

    integer(c_int) function cholfact_get_inertia(solver, inertia) bind(c)
      import
      type(c_ptr), value :: solver
      type(cholfact_inertia), intent(inout) :: inertia
    end function

    integer(c_int) function cholfact_null_space(solver, basis) bind(c)
      import
      type(c_ptr), value :: solver
      real(c_double), intent(out) :: basis(*)
    end function

    integer(c_int) function cholfact_export_l(solver, starts, rows, values) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), intent(out) :: starts(*)
      integer(c_int32_t), intent(out) :: rows(*)
      real(c_double), intent(out) :: values(*)
    end function

    integer(c_int) function cholfact_inverse_diagonal(solver, diagonal, memory) bind(c)
      import
      type(c_ptr), value :: solver
      real(c_double), intent(out) :: diagonal(*)
      integer(c_int32_t), value :: memory
    end function

    integer(c_int) function cholfact_selected_inverse(solver, entries, memory) bind(c)
      import
      type(c_ptr), value :: solver
      real(c_double), intent(out) :: entries(*)
      integer(c_int32_t), value :: memory
    end function

    integer(c_int) function cholfact_export_inverse(solver, starts, rows, values) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), intent(out) :: starts(*)
      integer(c_int32_t), intent(out) :: rows(*)
      real(c_double), intent(out) :: values(*)
    end function

    integer(c_int) function cholfact_solve_at(solver, columns, starts, rows, values, count, &
        wanted, x, ldx) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int32_t), value :: columns, count
      integer(c_int64_t), value :: ldx
      integer(c_int64_t), intent(in) :: starts(*)
      integer(c_int32_t), intent(in) :: rows(*), wanted(*)
      real(c_double), intent(in) :: values(*)
      real(c_double), intent(inout) :: x(ldx, *)
    end function

    integer(c_int) function cholfact_schur_complement(solver, s, lds, memory) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: lds
      real(c_double), intent(inout) :: s(lds, *)
      integer(c_int32_t), value :: memory
    end function

    integer(c_int) function cholfact_save(solver, path) bind(c)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: path(*)
    end function

    integer(c_int) function cholfact_load(solver, path, n) bind(c)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int64_t), intent(out), optional :: n
    end function

    ! A batch is a type(c_ptr) too.
    integer(c_int) function cholfact_batch_create(solver, size, batch) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int32_t), value :: size
      type(c_ptr), intent(out) :: batch
    end function

    subroutine cholfact_batch_destroy(batch) bind(c)
      import
      type(c_ptr), value :: batch
    end subroutine

    integer(c_int) function cholfact_batch_factorize(batch, values, shifts, memory) bind(c)
      import
      type(c_ptr), value :: batch
      real(c_double), intent(in) :: values(*)
      real(c_double), intent(in), optional :: shifts(*)
      integer(c_int32_t), value :: memory
    end function

    integer(c_int) function cholfact_batch_solve(batch, columns, b, ldb, x, ldx, memory) bind(c)
      import
      type(c_ptr), value :: batch
      integer(c_int64_t), value :: columns, ldb, ldx
      real(c_double), intent(in) :: b(ldb, *)
      real(c_double), intent(inout) :: x(ldx, *)
      integer(c_int32_t), value :: memory
    end function

    integer(c_int) function cholfact_batch_set_stream(batch, stream) bind(c)
      import
      type(c_ptr), value :: batch, stream
    end function

    integer(c_int) function cholfact_batch_outcomes(batch, statuses, failed_rows, logdets, negatives) &
        bind(c)
      import
      type(c_ptr), value :: batch
      integer(c_int32_t), intent(out), optional :: statuses(*)
      integer(c_int64_t), intent(out), optional :: failed_rows(*), negatives(*)
      real(c_double), intent(out), optional :: logdets(*)
    end function

    integer(c_int) function cholfact_export_p(solver, permutation) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int32_t), intent(out) :: permutation(*)
    end function

    integer(c_int) function cholfact_get_statistics(solver, statistics) bind(c)
      import
      type(c_ptr), value :: solver
      type(cholfact_statistics), intent(inout) :: statistics
    end function

    integer(c_int64_t) function cholfact_failed_row() bind(c)
      import
    end function
  end interface

contains

  integer(c_int) function load_for32(solver, path, n, starts, indices, format, values)
    type(c_ptr), value :: solver
    character(*, kind=c_char), intent(in) :: path
    integer(c_int32_t), intent(in) :: n, starts(*), indices(*)
    integer(c_int32_t), intent(in) :: format
    real(c_double), intent(in), optional :: values(*)
    load_for32 = cholfact_load_for32(solver, path, n, starts, indices, format, values)
  end function

  integer(c_int) function load_for64(solver, path, n, starts, indices, format, values)
    type(c_ptr), value :: solver
    character(*, kind=c_char), intent(in) :: path
    integer(c_int64_t), intent(in) :: n, starts(*), indices(*)
    integer(c_int32_t), intent(in) :: format
    real(c_double), intent(in), optional :: values(*)
    load_for64 = cholfact_load_for64(solver, path, n, starts, indices, format, values)
  end function

  function cholfact_message() result(text)
    character(:), allocatable :: text
    interface
      type(c_ptr) function message() bind(c, name="cholfact_message")
        import
      end function
      integer(c_size_t) function strlen(string) bind(c)
        import
        type(c_ptr), value :: string
      end function
    end interface
    character(kind=c_char), pointer :: letters(:)

    call c_f_pointer(message(), letters, [strlen(message())])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end function

end module
