/* The calls and constants of Open MPI that Sluice uses, as in its mpi.h from version 3 on.
 *
 * The library is opened on demand: building needs nothing of it, and only a stage with ranks loads
 * it. tests/cluster/test_ranks.py compares this file with mpi.h. */
#pragma once

typedef struct ompi_communicator_t *mpi_group;
typedef struct ompi_datatype_t *mpi_type;
typedef struct ompi_op_t *mpi_operation;
typedef struct ompi_request_t *mpi_request;
typedef struct ompi_status_public_t mpi_status;

#define MPI_LIBRARY "libmpi.so.40"
#define IN_PLACE ((void *)1)
enum { ONE_CALLING_THREAD = 1 }; /* MPI_THREAD_FUNNELED */

/* A call that fails ends the whole job, so what they return needs no check. */
// clang-format off
#define MPI_CALLS(X) \
    X(MPI_Init_thread, int *, char ***, int, int *) \
    X(MPI_Finalize, void) \
    X(MPI_Abort, mpi_group, int) \
    X(MPI_Comm_rank, mpi_group, int *) \
    X(MPI_Comm_size, mpi_group, int *) \
    X(MPI_Type_contiguous, int, mpi_type, mpi_type *) \
    X(MPI_Type_commit, mpi_type *) \
    X(MPI_Type_free, mpi_type *) \
    X(MPI_Test, mpi_request *, int *, mpi_status *) \
    X(MPI_Bcast, void *, int, mpi_type, int, mpi_group) \
    X(MPI_Allreduce, const void *, void *, int, mpi_type, mpi_operation, mpi_group) \
    X(MPI_Iallreduce, const void *, void *, int, mpi_type, mpi_operation, mpi_group, \
      mpi_request *) \
    X(MPI_Allgatherv, const void *, int, mpi_type, void *, const int *, const int *, mpi_type, \
      mpi_group) \
    X(MPI_Gatherv, const void *, int, mpi_type, void *, const int *, const int *, mpi_type, int, \
      mpi_group)

/* Each is the address of an object in the library: its type, its symbol, and its name in mpi.h. */
#define MPI_CONSTANTS(X) \
    X(mpi_group, ompi_mpi_comm_world, MPI_COMM_WORLD) \
    X(mpi_type, ompi_mpi_uint8_t, MPI_UINT8_T) \
    X(mpi_type, ompi_mpi_int32_t, MPI_INT32_T) \
    X(mpi_type, ompi_mpi_int64_t, MPI_INT64_T) \
    X(mpi_type, ompi_mpi_float, MPI_FLOAT) \
    X(mpi_type, ompi_mpi_double, MPI_DOUBLE) \
    X(mpi_operation, ompi_mpi_op_sum, MPI_SUM) \
    X(mpi_operation, ompi_mpi_op_max, MPI_MAX)
// clang-format on
